#include "projector/projection.hpp"

#include "data/support/validity.hpp"
#include "projector/linear_map.hpp"

namespace osem {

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

void check_fits(const TableShape& tables, const ScanShape& scan) {
  if (scan.views != tables.views || scan.bins != tables.bins) {
    throw InputError("the scan has ", scan.views, " views of ", scan.bins, " bins but the tables have ", tables.views,
                     " of ", tables.bins, ": a scan is [slices, views, bins]");
  }
}

void check_fits(const TableShape& tables, Index slices, const AttenuationMap* attenuation) {
  if (attenuation == nullptr) {
    return;
  }
  const ImageShape& mu = attenuation->mu_per_cm().shape();
  if (mu != ImageShape{slices, tables.ny, tables.nx} || attenuation->views() != tables.views) {
    throw InputError("the attenuation map has ", mu.nx, "x", mu.ny, "x", mu.slices, " voxels and ",
                     attenuation->views(), " views but the job has ", tables.nx, "x", tables.ny, "x", slices, " and ",
                     tables.views);
  }
}

void check_fits(const TableShape& tables, const ImageShape& image) {
  if (image.ny != tables.ny || image.nx != tables.nx) {
    throw InputError("the image has ", image.nx, "x", image.ny, " voxels a slice but the tables have ", tables.nx, "x",
                     tables.ny, ": an image is [slices, ny, nx]");
  }
}

}  // namespace osem
