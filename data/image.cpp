#include "data/image.hpp"

#include <cmath>
#include <utility>

#include "data/support/limits.hpp"
#include "data/support/memory_size.hpp"
#include "data/support/parallel.hpp"
#include "data/support/validity.hpp"

namespace osem {

void check_shape(const ImageShape& shape) {
  check_count("slices", shape.slices, limits::slices);
  check_count("voxels along y", shape.ny, limits::grid_side);
  check_count("voxels along x", shape.nx, limits::grid_side);
  check_count("voxels in a slice", shape.ny * shape.nx, limits::slice_voxels);
  check_count("voxels in the image", shape.size(), limits::stack_values);
}

Image::Image(const ImageShape& shape, float value) : shape_(shape) {
  check_shape(shape);
  check_fits_memory("the image", shape.size() * Index{sizeof(float)});
  values_.assign(shape.size(), value);
}

Image::Image(const ImageShape& shape, Buffer<float> values) : shape_(shape), values_(std::move(values)) {
  check_shape(shape);
  check_size("/image", values_.size(), shape.size());
}

void check_finite(const Image& image) {
  const ImageShape& shape = image.shape();
  std::vector<std::optional<Index>> bad(shape.slices);
  parallel_for(shape.slices, [&](Index z) {
    bad[z] = find_bad(image.values({z, z + 1}), [](float value) { return !std::isfinite(value); });
  });
  for (Index z = 0; z < shape.slices; ++z) {
    if (const std::optional<Index> voxel = bad[z]) {
      const Index index = z * shape.ny * shape.nx + *voxel;
      throw InputError(element_name("/image", index, {shape.slices, shape.ny, shape.nx}), " is ", image.values()[index],
                       ": every voxel must be finite");
    }
  }
}

}  // namespace osem
