#include "projector/projection.hpp"

#include <cmath>

#include "data/slices.hpp"
#include "data/support/validity.hpp"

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

Array array_of(Workspace& workspace, const Layout& layout, std::span<const float> values,
               std::optional<GpuStream> stream) {
  Array array(workspace, layout);
  stream ? workspace.write_on_gpu(values.data(), array, *stream) : array.write(values);
  return array;
}

void copy_out(const Array& array, std::span<float> values, std::optional<GpuStream> stream) {
  stream ? array.workspace().read_on_gpu(array, values.data(), *stream) : array.read(values);
}

}  // namespace

LinearMap::LinearMap(const Projector& projector, Index slices, std::span<const float> slice_normalization,
                     const AttenuationMap* attenuation)
    : projector_(&projector),
      slices_(slices),
      slice_normalization_(slice_normalization),
      attenuation_(attenuation),
      model_(projector) {
  const TableShape& shape = projector.tables().shape();
  check_shape(model_.image_shape(slices));
  check_fits(shape, slices, attenuation);
  if (!slice_normalization.empty()) {
    check_size("/slice_normalization", slice_normalization.size(), slices * shape.views * shape.bins);
  }
}

template <class Voxel, class Bin, class Visit>
void LinearMap::for_each_batch(std::span<Voxel> image, std::span<Bin> projections, Visit visit) {
  const TableShape& shape = projector_->tables().shape();
  const Index bins = shape.views * shape.bins;
  check_size("/image", image.size(), slices_ * shape.voxels());
  check_size("/projections", projections.size(), slices_ * bins);
  for (const Range batch :
       parts_of({0, slices_}, model_.couples_slices() ? slices_ : projector_->batch_slices(slices_))) {
    const ScanSpans factors{{}, {}, batch_of(slice_normalization_, bins, batch), {attenuation_, batch}};
    const auto own = whole_ ? whole_ : model_.make_operator(std::array{factors}, std::array{batch.size()});
    whole_ = batch.size() == slices_ ? own : nullptr;
    visit(*own, batch_of(image, shape.voxels(), batch), batch_of(projections, bins, batch));
  }
}

void LinearMap::forward(std::span<const float> image, std::span<float> projections, std::optional<GpuStream> stream) {
  if (const TableShape& shape = projector_->tables().shape(); !stream) {
    check_all_finite("/image", "voxel", image, {slices_, shape.ny, shape.nx});
  }
  for_each_batch(image, projections, [&](Operator& model, auto voxels, auto bins) {
    copy_out(model.project(array_of(model.workspace(), model.image(), voxels, stream)).front(), bins, stream);
  });
}

void LinearMap::back(std::span<const float> projections, std::span<float> image, std::optional<GpuStream> stream) {
  if (const TableShape& shape = projector_->tables().shape(); !stream) {
    check_all_finite("/projections", "value", projections, {slices_, shape.views, shape.bins});
  }
  for_each_batch(image, projections, [&](Operator& model, auto voxels, auto bins) {
    const Array y = array_of(model.workspace(), model.scans().front().layout, bins, stream);
    copy_out(model.back_project({&y, 1}), voxels, stream);
  });
}

Buffer<float> forward_project(const Projector& projector, const Image& image,
                              std::span<const float> slice_normalization, const AttenuationMap* attenuation) {
  const TableShape& shape = projector.tables().shape();
  check_fits(shape, image.shape());
  LinearMap map(projector, image.shape().slices, slice_normalization, attenuation);
  Buffer<float> projections(map.slices() * shape.views * shape.bins);
  map.forward(image.values(), projections);
  return projections;
}

Image back_project(const Projector& projector, std::span<const float> projections,
                   std::span<const float> slice_normalization, const AttenuationMap* attenuation) {
  const TableShape& shape = projector.tables().shape();
  const Index slices = divide_up(static_cast<Index>(projections.size()), shape.views * shape.bins);
  check_size("/projections", projections.size(), slices * shape.views * shape.bins);
  LinearMap map(projector, slices, slice_normalization, attenuation);
  Image image({slices, shape.ny, shape.nx}, Buffer<float>(slices * shape.voxels()));
  map.back(projections, image.values());
  return image;
}

}  // namespace osem
