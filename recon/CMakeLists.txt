file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
osem_library(recon ${sources})
target_link_libraries(osem_recon PUBLIC osem::projector)
