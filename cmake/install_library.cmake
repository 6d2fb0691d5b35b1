# libosem.so, its headers, and the files for find_package(osem). It is one shared library, so that a program that uses
# it needs neither the CUDA Toolkit nor the headers of any dependency.

include(CMakePackageConfigHelpers)

set(layers data io projector recon)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/library.map CONTENT "{ global: _Z*4osem*; local: *; };\n")
add_library(osem_library SHARED)
foreach(layer IN LISTS layers)
  target_link_libraries(osem_library PRIVATE osem_${layer})
  target_sources(osem_library PRIVATE $<TARGET_OBJECTS:osem_${layer}>)
endforeach()

# The headers that the manual describes, and those that they include.
set(headers io/inputs.hpp projector/backend.hpp projector/projection.hpp recon/bootstrap.hpp recon/run/reconstruct.hpp)
set(installed)
while(headers)
  list(POP_FRONT headers header)
  if(NOT header IN_LIST installed)
    list(APPEND installed ${header})
    file(STRINGS ${PROJECT_SOURCE_DIR}/${header} includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "^#include \"(.*)\".*" "\\1")
    list(APPEND headers ${includes})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/osem/${folder} COMPONENT main)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  endif()
endwhile()

target_link_options(osem_library PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/library.map)
target_compile_features(osem_library PUBLIC cxx_std_20)
target_include_directories(osem_library INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/osem>)
set_target_properties(osem_library PROPERTIES
  LINKER_LANGUAGE CXX
  OUTPUT_NAME osem
  EXPORT_NAME osem
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/osem)
install(TARGETS osem_library EXPORT osem COMPONENT main)
install(EXPORT osem NAMESPACE osem:: FILE osemConfig.cmake DESTINATION ${package_folder} COMPONENT main)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/osemConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/osemConfigVersion.cmake DESTINATION ${package_folder} COMPONENT main)
