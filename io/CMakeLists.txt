find_package(PNG REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# The static HDF5 leaves out curl and TLS, so the program starts sooner. Not every system has it.
find_package(HDF5 1.10 REQUIRED COMPONENTS C)
set(hdf5_libraries ${HDF5_C_LIBRARIES})
list(GET hdf5_libraries 0 hdf5_shared)
string(REGEX REPLACE "\\.so[.0-9]*$" ".a" hdf5_static "${hdf5_shared}")
if(hdf5_static MATCHES "/libhdf5[a-z_]*\\.a$" AND EXISTS "${hdf5_static}")
  list(POP_FRONT hdf5_libraries)
  # A shared library cannot take it, since its code is not position-independent.
  set(hdf5_libraries "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${hdf5_static},${hdf5_shared}>"
    -Wl,--push-state,--as-needed ${hdf5_libraries} -Wl,--pop-state)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/dicom/[^/]*$")
osem_library(io ${sources})
target_include_directories(osem_io SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR})
target_link_libraries(osem_io PUBLIC osem::data PRIVATE Eigen3::Eigen Iconv::Iconv PNG::PNG ZLIB::ZLIB nlohmann_json::nlohmann_json ${hdf5_libraries})
set_source_files_properties(hdf5/writer.cpp PROPERTIES COMPILE_DEFINITIONS OSEM_VERSION="${PROJECT_VERSION}")
add_subdirectory(dicom)
add_subdirectory(report)
