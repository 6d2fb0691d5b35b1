target_sources(osem_io PRIVATE recognition.cpp)
if(NOT OSEM_DICOM)
  target_sources(osem_io PRIVATE no_dicom.cpp)
  return()
endif()

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Iconv REQUIRED)
target_link_libraries(osem_io PRIVATE ${Iconv_LIBRARIES})
# DCMTK's package file would link every library that any of its parts needs, and each one slows the start.
find_path(DCMTK_INCLUDE_DIR dcmtk/dcmdata/dcfilefo.h)
if(NOT DCMTK_INCLUDE_DIR)
  message(FATAL_ERROR "DCMTK was not found: install it (libdcmtk-dev), or configure with -DOSEM_DICOM=OFF")
endif()
foreach(part dcmjpeg dcmjpls dcmdata oflog ofstd)
  find_library(DCMTK_${part}_LIBRARY ${part} REQUIRED)
  target_link_libraries(osem_io PRIVATE ${DCMTK_${part}_LIBRARY})
endforeach()
target_include_directories(osem_io SYSTEM PRIVATE ${DCMTK_INCLUDE_DIR} ${EIGEN3_INCLUDE_DIRS} ${Iconv_INCLUDE_DIRS})

target_sources(osem_io PRIVATE
  axis_position.cpp
  character_set.cpp
  file.cpp
  frame_order.cpp
  heads.cpp
  item.cpp
  kind.cpp
  maker.cpp
  moments.cpp
  orbit.cpp
  projections.cpp
  recon_tomo.cpp
  scale.cpp
  series.cpp
  series_label.cpp
  settings.cpp
  slice_spacing.cpp
  slices.cpp
  study.cpp
  tracers.cpp
  view_times.cpp
  volume.cpp)
set_source_files_properties(recon_tomo.cpp TARGET_DIRECTORY osem_io
  PROPERTIES COMPILE_DEFINITIONS OSEM_VERSION="${PROJECT_VERSION}")
