# The fuzzer is a project of its own: it needs clang, and only the parsers. `tools/run fuzz` builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(osem_fuzz LANGUAGES CXX)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_library(XRAYLIB_LIBRARY xrl REQUIRED)
find_path(XRAYLIB_INCLUDE_DIR xraylib.h PATH_SUFFIXES xraylib REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
file(GLOB formats CONFIGURE_DEPENDS "${root}/io/interfile/*.cpp" "${root}/io/nifti/*.cpp")
list(FILTER formats EXCLUDE REGEX "/writer\\.cpp$")
set(parts
  data/buffer data/collimator data/decay data/distribution data/energy_windows data/image data/memory_size
  data/materials data/moment data/nuclides data/response data/scan
  io/attributes io/csv io/descriptor io/input_file io/linked_file io/list_file io/measured_response
  io/metadata io/numpy io/placement io/raw io/raw_type io/stored_values io/text_file io/unit_names
  io/unpacked
  tools/flags/config tools/flags/nearest_name tools/flags/set_flags tools/flags/values)
list(TRANSFORM parts REPLACE ".+" "${root}/\\0.cpp")

add_executable(osem_fuzz main.cpp targets.cpp ${formats} ${parts})
target_compile_features(osem_fuzz PRIVATE cxx_std_20)
target_include_directories(osem_fuzz PRIVATE "${root}")
target_include_directories(osem_fuzz SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR} ${XRAYLIB_INCLUDE_DIR})
target_link_libraries(osem_fuzz PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ZLIB::ZLIB ${XRAYLIB_LIBRARY})
# NDEBUG, as in the product: toml++ asserts on text that it goes on to refuse.
target_compile_definitions(osem_fuzz PRIVATE NDEBUG _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(osem_fuzz PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(osem_fuzz PRIVATE ${sanitizers})
