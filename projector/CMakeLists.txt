find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
if(OSEM_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "/no_cuda\\.cpp$")
else()
  # The plans need no GPU, so they are still built and tested.
  list(FILTER sources EXCLUDE REGEX "/cuda/[^/]*$")
  list(APPEND sources tables/cuda/axial_plan.cpp tables/cuda/back_plan.cpp tables/cuda/forward_plan.cpp
    tables/cuda/separable_plan.cpp tables/cuda/strategy.cpp)
endif()
osem_library(projector ${sources})
target_link_libraries(osem_projector PUBLIC osem::data PRIVATE Eigen3::Eigen hwy::hwy)

# The element-wise loops must vectorise, and round alike in their vector and scalar parts. The kernels keep vectors
# in arrays, which instruction sets with vectors of unknown length do not allow.
set_source_files_properties(host/step_loops.cpp tables/cpu/column_kernels.cpp tables/cpu/kernels.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-trapping-math;-ffp-contract=off"
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV|HWY_SSSE3)")

if(OSEM_HAS_CUDA)
  # Division to 2 units in the last place takes a third of the instructions.
  set_source_files_properties(tables/cuda/bins.cu PROPERTIES COMPILE_OPTIONS --prec-div=false)
  target_link_libraries(osem_projector PRIVATE CUDA::cudart_static)
endif()
