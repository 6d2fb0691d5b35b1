// Stacks, sums and crops of operators.
#include "projector/combined.hpp"

#include <array>

#include "recon/bootstrap.hpp"
#include "recon/footprint.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/camera.hpp"

namespace osem::testing {
namespace {

std::vector<Buffer<float>> project(Operator& model, std::span<const float> image) {
  std::vector<Buffer<float>> scans;
  for (const Array& scan : model.project({model.workspace(), model.image(), image})) {
    scans.push_back(scan.read());
  }
  return scans;
}

void check_transpose(Operator& model) {
  const Buffer<float> x = random_values(model.image().shape().size(), 1);
  std::vector<Array> y;
  double in_scans = 0;
  for (const Buffer<float>& scan : project(model, x)) {
    const Buffer<float> values = random_values(std::ssize(scan), 2 + y.size());
    y.emplace_back(model.workspace(), model.scans()[y.size()].layout, values);
    in_scans += dot(scan, values);
  }
  CHECK(dot(x, model.back_project(y).read()) == Approx(in_scans).epsilon(5e-6));
}

BACKEND_TEST(stacks_and_sums,
             "a stack gives each part's scan, and a sum their total, whichever kernels the parts use") {
  const std::array tables{with_axial(scanner_tables(9, 6, 18, Rows::narrow), 5), scanner_tables(9, 6, 18, Rows::tails)};
  const Subsets subsets = Subsets::interleaved(6, 2);
  for (const Index slices : {1, 19, 150}) {
    const Image x = random_image(tables[0], slices, 1);
    const auto map = random_attenuation(tables[0], slices);
    const std::array want{forward_project(*reference(tables[0], subsets), x, {}, map.get()),
                          forward_project(*reference(tables[1], subsets), x)};
    Buffer<float> total = want[0];
    std::ranges::transform(total, want[1], total.begin(), std::plus{});
    const auto first = make_projector(tables[0], subsets, {.backend = backend, .slices = slices});
    for (const auto& second : all_paths(tables[1], subsets, {.backend = backend, .slices = slices})) {
      INFO(second->description() << ", " << slices << " slices");
      const auto workspace = first->make_workspace();
      const Operators parts{first->make_operator(*workspace, slices, {.counts{}, .attenuation{map.get(), {0, slices}}}),
                            second->make_operator(*workspace, slices, {})};
      Stack stack(parts);
      Sum sum(parts);
      CHECK(worst_slice_error(project(stack, x.values())[0], want[0], slices) < 2e-5);
      CHECK(worst_slice_error(project(stack, x.values())[1], want[1], slices) < 2e-5);
      CHECK(worst_slice_error(project(sum, x.values())[0], total, slices) < 2e-5);
      check_transpose(stack);
      check_transpose(sum);
    }
  }
}

BACKEND_TEST(crops, "a crop takes the share of each voxel that it overlaps, at any offset, thickness and direction") {
  // The scan is the part's four voxels themselves.
  const Tables one({1, 1, 1, 1, 1, 1}, {.u{0}, .s{0}, .lsf{1}, .normalization{1}});
  const auto projector = make_projector(one, Subsets::interleaved(1, 1), {.backend = backend, .slices = 4});
  const std::shared_ptr<Operator> part = projector->make_operator(*projector->make_workspace(), 4, {});
  const auto seen = [&](const Cut::Axis& z, double x = 0) {
    Crop crop(part, {{8, 1, 2}, {{{x, 1}, {}, z}}});
    check_transpose(crop);
    return project(crop, Buffer<float>{1, 0, 2, 0, 4, 0, 8, 0, 16, 0, 32, 0, 64, 0, 128, 0}).front();
  };
  CHECK(worst_slice_error(seen({2, 1}), Buffer<float>{4, 8, 16, 32}, 4) < 2e-5);
  CHECK(worst_slice_error(seen({2.25, -1}), Buffer<float>{5, 2.5, 1.25, 0.25}, 4) < 2e-5);
  CHECK(worst_slice_error(seen({0.5, 2}), Buffer<float>{3, 12, 48, 192}, 4) < 2e-5);
  CHECK(worst_slice_error(seen({0.75, 0.5}, 0.5), Buffer<float>{0.5, 0.5, 1, 1}, 4) < 2e-5);
}

FAST_BACKEND_TEST(beds_match, "a stack of cropped beds with unlike tables reconstructs as the reference does") {
  const std::array tables{with_axial(scanner_tables(9, 6, 18, Rows::narrow, 20), 5),
                          scanner_tables(9, 7, 18, Rows::tails)};
  const ImageShape whole{40, 9, 9};
  const std::array cuts{Cut{whole, {{{}, {}, {0, 1}}}}, Cut{whole, {{{}, {0.5, 1}, {38.7, -1}}}}};
  const std::array scans{make_scan(tables[0], {.counts = random_counts(tables[0], 19, 1),
                                               .attenuation = random_attenuation(tables[0], 19)}),
                         make_scan(tables[1], {random_counts(tables[1], 23, 2), random_values(Index{23} * 7 * 18, 3)})};
  const auto solve = [&](Backend own, const OsemOptions& options) {
    const auto first = make_projector(tables[0], Subsets::interleaved(6, 2), {.backend = own, .slices = 19});
    const auto second = make_projector(tables[1], Subsets::interleaved(7, 2), {.backend = own, .slices = 23});
    TableModel model({{first.get(), cuts[0]}, {second.get(), cuts[1]}});
    return reconstruct({model, scans}, options).image;
  };
  for (const OsemOptions& options : {OsemOptions{}, {.algorithm = Algorithm::bsrem, .prior{PriorKind::rdp, 1}}}) {
    CHECK(worst_slice_error(solve(backend, options).values(), solve(Backend::reference, options).values(), 40) <
          accuracy_tolerance);
  }
}

FAST_BACKEND_TEST(two_peaks, "two photopeaks together have a lower error than either alone") {
  constexpr Index slices = 6;
  // Few counts, so that the error is noise, which more data lowers, and not the blur that is left.
  const Image truth = cylinder(slices, 24, 0.2F, 0.6F);
  const Subsets subsets = Subsets::interleaved(24, 4);
  std::vector<std::unique_ptr<Projector>> projectors;
  std::vector<TablePart> parts;
  std::vector<Scan> scans;
  const auto error = [&](const Problem& problem) {
    return worst_slice_error(reconstruct(problem).image.values(), truth.values(), 1);
  };
  std::vector<double> alone;
  for (const auto& [slope, mu, sensitivity] : {std::tuple{0.0163, 0.165F, 0.8F}, {0.02, 0.135F, 1.0F}}) {
    const SystemGeometry system = circular_orbit(24, 24, GaussianResponse{1.5, slope});
    const Tables tables = build_tables(system);
    parts.push_back(
        {projectors.emplace_back(make_projector(tables, subsets, {.backend = backend, .slices = slices})).get()});
    const auto map = std::make_shared<AttenuationMap>(cylinder(slices, 24, mu, mu), 4.42, system.scan);
    const Buffer<float> factors(slices * 24 * 24, 1 / sensitivity);
    const Buffer<float> means = forward_project(*reference(tables, subsets), truth, factors, map.get());
    scans.push_back(make_scan(tables, {noisy(means, parts.size()), {}, factors, map}));
    TableModel model({parts.back()});
    alone.push_back(error({model, scans.back()}));
  }
  TableModel model(parts);
  CHECK(error({model, scans}) < 0.9 * std::ranges::min(alone));
}

TEST_CASE("operators that do not fit together are refused") {
  const Tables tables = scanner_tables(5, 4, 10, Rows::narrow);
  const auto two = reference(tables, Subsets::interleaved(4, 2));
  const auto one = reference(tables, Subsets::interleaved(4, 1));
  const auto wide = reference(scanner_tables(5, 4, 12, Rows::narrow), Subsets::interleaved(4, 2));
  const auto workspace = two->make_workspace();
  const auto with = [&](const Projector& other, Index slices) {
    return Operators{two->make_operator(*workspace, 3, {}), other.make_operator(*workspace, slices, {})};
  };
  CHECK_THROWS_WITH(Stack(with(*one, 3)), ContainsSubstring("{subsets}"));
  CHECK_THROWS_WITH(Stack(with(*two, 4)), ContainsSubstring("one shape of image"));
  CHECK_THROWS_WITH(Sum(with(*wide, 3)), ContainsSubstring("the same shapes"));
  CHECK_THROWS_WITH(Stack(Operators()), ContainsSubstring("no operators"));
}

TEST_CASE("cuda: a workspace with a prior, photopeaks and a bootstrap stays within its stated memory", "[.gpu]") {
  constexpr Index slices = 19;
  const Tables tables = with_axial(scanner_tables(32, 12, 64, Rows::narrow), 3);
  const Scan peak = make_scan(
      tables, {.counts = random_counts(tables, slices, 1), .attenuation = random_attenuation(tables, slices)});
  const std::array scans{peak, peak};
  const ScanDraws draws{.scatter{.terms{{0, 1, random_values(peak.shape().size(), 2)}}, .rows{0, slices}}};
  const auto projector =
      make_projector(tables, Subsets::interleaved(12, 4), {.backend = Backend::cuda, .slices = slices});
  const Index plan_bytes = projector->peak_device_bytes();
  TableModel model({{projector.get()}, {projector.get()}});
  std::ignore = Bootstrap({model, scans}, {.algorithm = Algorithm::bsrem}, 0, {draws, draws}).replicate(0);
  ScanParts parts{.factors{.attenuation = true}, .penalty = true, .bootstrap = true, .scatter_windows = 1};
  CHECK(projector->peak_device_bytes() - plan_bytes <=
        workspace_bytes(model, std::array{slices, slices}, parts).device);

  const OsemOptions map{.iterations = 30, .algorithm = Algorithm::map, .prior{PriorKind::rdp, 0.1}};
  std::ignore = Bootstrap({model, scans}, map, 0, {draws, draws}).replicate(0);
  parts.search = true;
  CHECK(projector->peak_device_bytes() - plan_bytes <=
        workspace_bytes(model, std::array{slices, slices}, parts).device);
}

}  // namespace
}  // namespace osem::testing
