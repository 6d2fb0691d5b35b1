find_package(Eigen3 REQUIRED NO_MODULE)
find_path(XRAYLIB_INCLUDE_DIR xraylib.h PATH_SUFFIXES xraylib REQUIRED)
find_library(XRAYLIB_LIBRARY xrl REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
osem_library(data ${sources})
target_include_directories(osem_data SYSTEM PRIVATE ${XRAYLIB_INCLUDE_DIR})
target_link_libraries(osem_data PRIVATE Eigen3::Eigen ${XRAYLIB_LIBRARY})
