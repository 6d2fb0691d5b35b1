find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)

osem_library(projector
  backend.cpp
  host_resampler.cpp
  linear_map.cpp
  penalty.cpp
  projection.cpp
  tables/cpu/chunk_projector.cpp
  tables/cpu/column_kernels.cpp
  tables/cpu/columns.cpp
  tables/cpu/cpu_projector.cpp
  tables/cpu/cpu_workspace.cpp
  tables/cpu/kernels.cpp
  tables/cpu/penalty_kernel.cpp
  tables/cpu/system.cpp
  tables/cpu/tile_plan.cpp
  tables/cuda/axial_plan.cpp
  tables/cuda/back_plan.cpp
  tables/cuda/forward_plan.cpp
  tables/cuda/strategy.cpp
  tables/plan/banded_matrix.cpp
  tables/plan/factors.cpp
  tables/plan/low_rank.cpp
  tables/plan/rays.cpp
  tables/reference/reference_projector.cpp)
target_link_libraries(osem_projector PUBLIC osem::data PRIVATE Eigen3::Eigen hwy::hwy)

# The element-wise loops must vectorise, and round alike in their vector and scalar parts. The kernels keep vectors
# in arrays, which instruction sets with vectors of unknown length do not allow.
set_source_files_properties(tables/cpu/column_kernels.cpp tables/cpu/kernels.cpp tables/cpu/penalty_kernel.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-trapping-math;-ffp-contract=off"
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV|HWY_SSSE3)")

if(OSEM_HAS_CUDA)
  target_sources(osem_projector PRIVATE
    tables/cuda/banded_back.cu
    tables/cuda/banded_forward.cu
    tables/cuda/bins.cu
    tables/cuda/column_kernels.cu
    tables/cuda/columns.cpp
    tables/cuda/cuda_projector.cpp
    tables/cuda/cuda_workspace.cpp
    tables/cuda/device.cpp
    tables/cuda/device_matrix.cpp
    tables/cuda/device_resampler.cpp
    tables/cuda/elements.cu
    tables/cuda/images.cu
    tables/cuda/staging.cpp
    tables/cuda/subset_projector.cpp
    tables/cuda/system.cpp
    tables/cuda/tensor_back.cu
    tables/cuda/tensor_forward.cu)
  # Division to 2 units in the last place takes a third of the instructions.
  set_source_files_properties(tables/cuda/bins.cu PROPERTIES COMPILE_OPTIONS --prec-div=false)
  target_link_libraries(osem_projector PRIVATE CUDA::cudart_static)
else()
  target_sources(osem_projector PRIVATE tables/cuda/no_cuda.cpp)
endif()
