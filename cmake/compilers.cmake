# Languages, warnings, and the one way that each folder becomes a library.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(OSEM_HAS_CUDA OFF)
if(OSEM_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(OSEM_HAS_CUDA ON)
  else()
    # Look again at the next configure: the toolkit may have been installed by then.
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
endif()

if(OSEM_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
    include(${CMAKE_CURRENT_LIST_DIR}/gpu_architectures.cmake)
    osem_gpu_architectures(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_COMPILER}" "${OSEM_LOCAL_GPUS}")
  endif()
  # The static runtime looks for the driver at its first call, so the program starts without one.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    # Debian 12's CMake does not know that nvcc takes C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  find_package(CUDAToolkit REQUIRED)
else()
  message(STATUS "osem: building for the CPU only (nvcc was not found, or OSEM_CUDA is off)")
endif()

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;--expt-relaxed-constexpr>")
if(OSEM_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

if(OSEM_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizers})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()

# osem_library(NAME SOURCE...) makes osem_NAME, also known as osem::NAME. Includes start at the project's root.
function(osem_library name)
  add_library(osem_${name} STATIC ${ARGN})
  add_library(osem::${name} ALIAS osem_${name})
  target_include_directories(osem_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(osem_${name} PUBLIC cxx_std_20)
  target_link_libraries(osem_${name} PRIVATE Threads::Threads fmt::fmt)
  # For `omp simd` only: threads come from parallel_for.
  target_compile_options(osem_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)
  # Only the arithmetic is run long enough to repay optimising.
  if(OSEM_SANITIZE AND name MATCHES "^(data|projector|recon)$")
    target_compile_options(osem_${name} PRIVATE -O1)
  endif()
endfunction()
