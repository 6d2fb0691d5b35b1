target_sources(osem_io PRIVATE recognition.cpp)
if(NOT OSEM_DICOM)
  target_sources(osem_io PRIVATE no_dicom.cpp)
  return()
endif()

# DCMTK's package file would link every library that any of its parts needs, and each one slows the start.
find_path(DCMTK_INCLUDE_DIR dcmtk/dcmdata/dcfilefo.h)
if(NOT DCMTK_INCLUDE_DIR)
  message(FATAL_ERROR "DCMTK was not found: install it (libdcmtk-dev), or configure with -DOSEM_DICOM=OFF")
endif()
foreach(part dcmjpeg dcmjpls dcmdata oflog ofstd)
  find_library(DCMTK_${part}_LIBRARY ${part} REQUIRED)
  target_link_libraries(osem_io PRIVATE ${DCMTK_${part}_LIBRARY})
endforeach()
target_include_directories(osem_io SYSTEM PRIVATE ${DCMTK_INCLUDE_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/no_dicom\\.cpp$")
target_sources(osem_io PRIVATE ${sources})
set_source_files_properties(recon_tomo.cpp TARGET_DIRECTORY osem_io
  PROPERTIES COMPILE_DEFINITIONS OSEM_VERSION="${PROJECT_VERSION}")
