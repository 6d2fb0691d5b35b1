#include "projector/linear_map.hpp"

#include <cmath>

#include "data/support/validity.hpp"
#include "projector/projection.hpp"

namespace osem {
namespace {

/// The part of a stack that a batch covers; empty for an empty stack.
template <class T>
std::span<T> batch_of(std::span<T> values, Index slice_size, Range batch) {
  return values.empty() ? values : values.subspan(batch.begin * slice_size, batch.size() * slice_size);
}

void check_all_finite(const char* name, const char* element, std::span<const float> values,
                      std::initializer_list<Index> shape) {
  if (const auto bad = find_bad(values, [](float value) { return !std::isfinite(value); })) {
    throw InputError(element_name(name, *bad, shape), " is ", values[*bad], ": every ", element, " must be finite");
  }
}

GpuWorkspace& on_gpu(Workspace& workspace) {
  auto* found = dynamic_cast<GpuWorkspace*>(&workspace);
  if (found == nullptr) {
    throw InputError("the array is on a GPU but the projector is not: plan it with the cuda back end");
  }
  return *found;
}

}  // namespace

LinearMap::LinearMap(const Projector& projector, Index slices, std::span<const float> slice_normalization,
                     const AttenuationMap* attenuation)
    : shape_(projector.tables().shape()),
      slices_(slices),
      slice_normalization_(slice_normalization),
      attenuation_(attenuation),
      batches_(projector) {
  check_shape(ImageShape{slices, shape_.ny, shape_.nx});
  check_fits(shape_, slices, attenuation);
  if (!slice_normalization.empty()) {
    check_size("/slice_normalization", slice_normalization.size(), slices * shape_.views * shape_.bins);
  }
}

template <class Voxel, class Bin, class Visit>
void LinearMap::for_each_batch(std::span<Voxel> image, std::span<Bin> projections, Visit visit) {
  const Index bins = shape_.views * shape_.bins;
  check_size("/image", image.size(), slices_ * shape_.voxels());
  check_size("/projections", projections.size(), slices_ * bins);
  batches_.for_each(slices_, 0, [&](Workspace& workspace, Range batch) {
    if (!holds_corrections_) {
      workspace.write_corrections(batch_of(slice_normalization_, bins, batch), {attenuation_, batch});
      holds_corrections_ = batch.size() == slices_;
    }
    visit(workspace, batch_of(image, shape_.voxels(), batch), batch_of(projections, bins, batch));
  });
}

void LinearMap::forward(std::span<const float> image, std::span<float> projections) {
  check_all_finite("/image", "voxel", image, {slices_, shape_.ny, shape_.nx});
  for_each_batch(image, projections, [](Workspace& workspace, auto voxels, auto bins) {
    workspace.write_image(voxels);
    workspace.forward(bins);
  });
}

void LinearMap::back(std::span<const float> projections, std::span<float> image) {
  check_all_finite("/projections", "value", projections, {slices_, shape_.views, shape_.bins});
  for_each_batch(image, projections, [](Workspace& workspace, auto voxels, auto bins) {
    workspace.back(bins);
    workspace.read_image(voxels);
  });
}

void LinearMap::forward_on_gpu(std::span<const float> image, std::span<float> projections, GpuStream stream) {
  for_each_batch(image, projections, [stream](Workspace& workspace, auto voxels, auto bins) {
    on_gpu(workspace).forward_on_gpu(voxels.data(), bins.data(), stream);
  });
}

void LinearMap::back_on_gpu(std::span<const float> projections, std::span<float> image, GpuStream stream) {
  for_each_batch(image, projections, [stream](Workspace& workspace, auto voxels, auto bins) {
    on_gpu(workspace).back_on_gpu(bins.data(), voxels.data(), stream);
  });
}

}  // namespace osem
