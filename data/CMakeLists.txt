find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_path(XRAYLIB_INCLUDE_DIR xraylib.h PATH_SUFFIXES xraylib REQUIRED)
find_library(XRAYLIB_LIBRARY xrl REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
osem_library(data ${sources})
target_include_directories(osem_data SYSTEM PRIVATE ${XRAYLIB_INCLUDE_DIR})
target_link_libraries(osem_data PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ${XRAYLIB_LIBRARY})
