// A gamma camera for tests that build their tables from a geometry.
#pragma once

#include <utility>

#include "data/physics/table_builder.hpp"
#include "projector/backend.hpp"
#include "projector/projection.hpp"
#include "recon/osem.hpp"

namespace osem {

inline constexpr GaussianResponse low_energy_response{1.466, 0.0163};

/// A full circle at 250 mm with bins, rows and voxels of 4.42 mm, as STIR's results were made.
inline SystemGeometry circular_orbit(Index views, Index bins, const std::optional<Response>& response) {
  SystemGeometry system{.scan{.radius_mm = std::vector<double>(views, 250), .bin_size_mm = 4.42, .slice_size_mm = 4.42},
                        .bins = bins,
                        .grid{bins, bins, 4.42},
                        .response = response};
  for (Index view = 0; view < views; ++view) {
    system.scan.angles_deg.push_back(360 * static_cast<double>(view) / static_cast<double>(views));
  }
  return system;
}

/// Projects, and reconstructs with 4 iterations of 6 subsets, on the cpu back end.
class Camera {
 public:
  Camera(const SystemGeometry& system, Index slices, std::optional<Image> mu_per_cm = {})
      : shape_{slices, std::ssize(system.scan.angles_deg), system.bins},
        projector_(make_projector(build_tables(system), Subsets::interleaved(shape_.views, 6),
                                  {.backend = Backend::cpu, .slices = slices})) {
    if (mu_per_cm) {
      attenuation_ = std::make_shared<AttenuationMap>(std::move(*mu_per_cm), system.grid.voxel_size_mm, system.scan);
    }
  }

  [[nodiscard]] Buffer<float> project(const Image& image) const {
    return forward_project(*projector_, image, {}, attenuation_.get());
  }

  [[nodiscard]] Image reconstruct(ScanArrays arrays) const {
    arrays.attenuation = attenuation_;
    return osem::reconstruct(*projector_, Scan(shape_, std::move(arrays)), {.iterations = 4}).image;
  }

 private:
  ScanShape shape_;
  std::unique_ptr<Projector> projector_;
  std::shared_ptr<const AttenuationMap> attenuation_;
};

}  // namespace osem
