find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
# Its package file would link a shared library; the headers are enough.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

# From options to results, with no command line.
file(GLOB sources CONFIGURE_DEPENDS batch/*.cpp flags/*.cpp mpi/launch.cpp output/*.cpp support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(command_line|main)\\.cpp$")
osem_library(tools ${sources})
target_link_libraries(osem_tools PUBLIC osem::io osem::recon PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(osem_tools SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
set_source_files_properties(flags/config.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
set_source_files_properties(output/provenance.cpp PROPERTIES COMPILE_DEFINITIONS OSEM_VERSION="${PROJECT_VERSION}")

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
add_executable(osem flags/command_line.cpp main.cpp ${commands})
target_link_libraries(osem PRIVATE osem::tools fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(osem PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Full optimisation of the parser would double its compile time and save microseconds.
set_source_files_properties(flags/command_line.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

# Only a run under a launcher loads it, so the program needs no MPI otherwise.
if(OSEM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(OSEM_MPI AND MPI_CXX_FOUND)
  add_library(osem_mpi MODULE mpi/messenger.cpp)
  target_include_directories(osem_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(osem_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(osem_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(osem osem_mpi)
endif()

if(OSEM_PYTHON)
  add_subdirectory(python)
endif()
