// A first look at an image, as a PNG.
#pragma once

#include <string>
#include <vector>

#include "data/attributes.hpp"
#include "data/volume.hpp"

namespace osem {

struct PreviewOptions {
  double voxel_size_mm = 1;
  double slice_size_mm = 1;
  bool slices_run_to_feet = true;  ///< Either way, the head is drawn at the top.
};

/// The bytes of a PNG file: transaxial, coronal and sagittal slices through the most prominent organ, a
/// maximum-intensity view from the front, and their colour bar. An image of one slice shows just that slice.
/// Throws InputError if a size in the options is not positive.
std::vector<unsigned char> preview_png(const Image& image, const PreviewOptions& options = {});

/// That picture, sealed with the settings' fingerprint. Voxels of unknown size are drawn as cubes.
std::string sealed_preview(const Volume& volume, const Attributes& settings);

}  // namespace osem
