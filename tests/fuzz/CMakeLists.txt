# The fuzzer is a project of its own: it needs clang, and only the parsers. `tools/run fuzz` builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(osem_fuzz LANGUAGES CXX)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(ZLIB REQUIRED)
find_library(XRAYLIB_LIBRARY xrl REQUIRED)
find_path(XRAYLIB_INCLUDE_DIR xraylib.h PATH_SUFFIXES xraylib REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
set(patterns data/*.cpp data/physics/*.cpp data/support/*.cpp io/csv/*.cpp io/interfile/*.cpp io/nifti/*.cpp
  io/numpy/*.cpp io/raw/*.cpp io/support/*.cpp tools/flags/config.cpp tools/flags/nearest_name.cpp
  tools/flags/set_flags.cpp tools/flags/value.cpp tools/flags/values.cpp)
list(TRANSFORM patterns PREPEND "${root}/")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
# These need threads or xxHash, or are slow to compile, and no parser calls them.
list(FILTER sources EXCLUDE REGEX
  "/(attenuation|ct|hash|label_shares|moments|parallel|phantom|regions|resample|smoothing|table_builder|team|tilt)\\.cpp$")

add_executable(osem_fuzz main.cpp targets.cpp ${sources})
target_compile_features(osem_fuzz PRIVATE cxx_std_20)
target_include_directories(osem_fuzz PRIVATE "${root}")
target_include_directories(osem_fuzz SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR} ${XRAYLIB_INCLUDE_DIR})
target_link_libraries(osem_fuzz PRIVATE Eigen3::Eigen fmt::fmt Iconv::Iconv nlohmann_json::nlohmann_json ZLIB::ZLIB
  ${XRAYLIB_LIBRARY})
target_compile_definitions(osem_fuzz PRIVATE NDEBUG _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(osem_fuzz PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(osem_fuzz PRIVATE ${sanitizers})
