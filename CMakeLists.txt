cmake_minimum_required(VERSION 3.25)
# HDF5's package file needs the C language.
project(osem VERSION 0.2.0 LANGUAGES C CXX)

option(OSEM_CUDA "Build the CUDA back end if nvcc is found" ON)
option(OSEM_LOCAL_GPUS "Add machine code for the GPUs that nvidia-smi lists" OFF)
option(OSEM_DICOM "Read and write DICOM, through DCMTK" ON)
option(OSEM_MPI "Share work among the ranks of mpirun or srun, if MPI is found" ON)
option(OSEM_PYTHON "Build the Python module" OFF)
option(OSEM_TESTS "Build the tests" ON)
option(OSEM_WERROR "Treat compiler warnings as errors" OFF)
option(OSEM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(OSEM_PRECOMPILE "Precompile the standard headers" OFF)
option(OSEM_UNITY "Compile many files as one" OFF)

include(cmake/compilers.cmake)

add_subdirectory(data)
add_subdirectory(io)
add_subdirectory(projector)
add_subdirectory(recon)
add_subdirectory(tools)
include(cmake/version.cmake)
include(cmake/install.cmake)

if(OSEM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/quick_builds.cmake)
