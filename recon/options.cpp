// What OsemOptions imply, and which are valid.

#include "data/support/validity.hpp"
#include "recon/osem.hpp"

namespace osem {
namespace {

void check_range(const char* name, double value, double lowest, double highest) {
  if (!(value >= lowest && value <= highest)) {
    throw InputError(name, " is ", value, ": it must be from ", lowest, " to ", highest);
  }
}

void check_image(const char* name, const Image& image, const ImageShape& shape) {
  const ImageShape& own = image.shape();
  if (own.ny != shape.ny || own.nx != shape.nx) {
    throw InputError(name, " has ", own.nx, "x", own.ny, " voxels a slice but the tables have ", shape.nx, "x",
                     shape.ny, ": an image is [slices, ny, nx]");
  }
  if (own.slices != shape.slices) {
    throw InputError(name, " has ", own.slices, " slices but the scan has ", shape.slices);
  }
  check_finite(image);
}

}  // namespace

bool is_penalised(const OsemOptions& options) {
  return options.algorithm == Algorithm::bsrem || options.algorithm == Algorithm::map ||
         (options.algorithm == Algorithm::osl && options.prior.beta > 0);
}

bool couples_slices(const OsemOptions& options) {
  return is_penalised(options) || options.stop_change > 0 || options.on_image;
}

void check_options(const OsemOptions& options) {
  constexpr Index most_iterations = 1'000'000;
  // These are far from any use, and keep the prior's terms within float32.
  constexpr double largest_beta = 1e12;
  constexpr double largest_factor = 1e6;
  constexpr double largest_level = 1e25;
  const Prior& prior = options.prior;
  check_count("iterations", options.iterations, most_iterations);
  check_range("beta", prior.beta, 0, largest_beta);
  check_range("gamma", prior.gamma, 0, largest_factor);
  check_range("the counts' level for a voxel", options.start_level, 1 / largest_level, largest_level);
  check_range("the relaxation", options.relaxation.value_or(0), 0, largest_factor);
  check_range("the relative change to stop at", options.stop_change, 0, 1);
  if (options.algorithm == Algorithm::osem && prior.beta > 0) {
    throw InputError("beta is ", prior.beta, " but OS-EM has no prior: use {algorithm} map, bsrem or osl");
  }
  if (options.algorithm == Algorithm::map && prior.beta == 0) {
    throw InputError(
        "{algorithm} map needs {beta} above 0, such as 0.3 for rdp: without a prior the optimum is noise, so use "
        "OS-EM");
  }
  if (options.algorithm == Algorithm::map && options.stop_change > 0) {
    throw InputError("{stop_change} has no effect with {algorithm} map, which stops by itself: leave it out");
  }
  if (is_penalised(options)) {
    check_range("the voxel size in mm", prior.voxel_size_mm, 1 / largest_factor, largest_factor);
    check_range("the slice size in mm", prior.slice_size_mm, 1 / largest_factor, largest_factor);
  }
  if (options.on_image) {
    check_count("iterations between saved images", options.image_interval, most_iterations);
  }
}

void check_options(const OsemOptions& options, const ImageShape& shape) {
  check_options(options);
  if (options.mask != nullptr) {
    check_image("the mask", *options.mask, shape);
  }
  if (const Image* initial = options.initial) {
    check_image("the initial image", *initial, shape);
    if (const auto bad = find_bad(initial->values(), [](float value) { return value < 0; })) {
      throw InputError(element_name("/image", *bad, {shape.slices, shape.ny, shape.nx}), " is ",
                       initial->values()[*bad], ": an initial image cannot be negative");
    }
  }
}

}  // namespace osem
