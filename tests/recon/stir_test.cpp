// Projections and reconstructions from built tables, against STIR's results.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "data/compare.hpp"
#include "projector/projection.hpp"
#include "recon/checks/active_rows.hpp"
#include "recon/osem.hpp"
#include "tests/support/camera.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

constexpr Index slices = 16;
constexpr Index views = 60;
constexpr Index bins = 64;
constexpr ImageShape image_shape{slices, bins, bins};

Buffer<float> read_stir_floats(const std::string& name, Index count) {
  const char* folder = std::getenv("OSEM_TEST_DATA");
  const std::filesystem::path path = std::filesystem::path(folder != nullptr ? folder : "") / "stir" / name;
  Buffer<float> values(count);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(count * sizeof(float)));
  CAPTURE(path);
  REQUIRE(file.good());
  return values;
}

Image read_stir_image(const std::string& name) {
  return {image_shape, read_stir_floats(name + ".v", image_shape.size())};
}

/// STIR stores [views, slices, bins].
Buffer<float> read_stir_projections(const std::string& name, Index view_count = views) {
  const Buffer<float> stored = read_stir_floats(name + ".s", view_count * slices * bins);
  Buffer<float> projections(stored.size());
  for (Index view = 0; view < view_count; ++view) {
    for (Index slice = 0; slice < slices; ++slice) {
      std::copy_n(&stored[(view * slices + slice) * bins], bins, &projections[(slice * view_count + view) * bins]);
    }
  }
  return projections;
}

/// Relative L2 distances are over the whole stack.
double distance(std::span<const float> got, std::span<const float> want) { return worst_slice_error(got, want, 1); }

double projections_from_stir(const std::string& name, const Camera& camera) {
  return distance(camera.project(read_stir_image("phantom")), read_stir_projections("stir_proj_" + name));
}

double image_from_stir(const std::string& name, const Camera& camera) {
  return distance(camera.reconstruct({read_stir_projections("stir_proj_" + name)}).values(),
                  read_stir_image("stir_osem_" + name).values());
}

TEST_CASE("with no response, projections and image match STIR's", "[.data]") {
  const Camera camera(circular_orbit(views, bins, std::nullopt), slices);
  CHECK(projections_from_stir("a_geom", camera) < 0.005);
  CHECK(image_from_stir("a_geom", camera) < 0.012);
}

TEST_CASE("with an in-plane response, projections and image match STIR's", "[.data]") {
  const Camera camera(circular_orbit(views, bins, low_energy_response), slices);
  CHECK(projections_from_stir("b_psf2d", camera) < 0.002);
  CHECK(image_from_stir("b_psf2d", camera) < 0.005);
}

TEST_CASE("with a 3D response and attenuation, projections and images match STIR's", "[.data]") {
  SystemGeometry system = circular_orbit(views, bins, low_energy_response);
  system.axial = true;
  const Camera camera(system, slices, read_stir_image("mu"));
  CHECK(projections_from_stir("d_psf3d_att", camera) < 0.005);
  CHECK(image_from_stir("d_psf3d_att", camera) < 0.012);
  CHECK(image_from_stir("d_noisy", camera) < 0.012);
}

TEST_CASE("a point source lands where STIR puts it, in either direction", "[.data]") {
  const bool clockwise = GENERATE(false, true);
  SystemGeometry system = circular_orbit(12, bins, low_energy_response);
  system.axial = true;
  for (double& angle_deg : system.scan.angles_deg) {
    angle_deg = clockwise ? 40 - angle_deg : angle_deg;
  }
  Image point(image_shape, 0);
  point.at(5, 25, 47) = 1;
  const Buffer<float> counts = Camera(system, slices).project(point);
  const std::vector<double> centroids =
      clockwise ? std::vector{15.45, 15.11, 19.16, 26.52} : std::vector{16.00, 14.83, 18.12, 25.00};
  for (Index view = 0; view < 4; ++view) {
    double total = 0;
    double moment = 0;
    for (Index index = 0; index < slices * bins; ++index) {
      const double count = counts[(index / bins * 12 + view) * bins + index % bins];
      total += count;
      moment += count * static_cast<double>(index % bins);
    }
    // Half a phase, and the rounding of the figures above.
    CHECK(moment / total == Approx(centroids[view]).margin(1.0 / 64 + 0.005));
  }
  CHECK(distance(counts, read_stir_projections(clockwise ? "stir_point_cw40" : "stir_point_ccw0", 12)) < 0.02);
}

TEST_CASE("STIR's phantom, which ends within the field, loses no row", "[.data]") {
  const std::string name = GENERATE("a_geom", "b_psf2d", "d_psf3d_att", "d_noisy");
  CHECK(find_active_rows({slices, views, bins}, read_stir_projections("stir_proj_" + name)) == Range{0, slices});
}

}  // namespace
}  // namespace osem
