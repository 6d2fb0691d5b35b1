// Regions, from a label file to their table.
#include "data/regions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "data/placement.hpp"
#include "data/support/words.hpp"
#include "io/csv/region_table.hpp"
#include "io/inputs.hpp"
#include "recon/model/region_input.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch_folder.hpp"

namespace osem {
namespace {

Image row_of(std::initializer_list<float> values) {
  return {{1, 1, std::ssize(values)}, Buffer<float>(values.begin(), values.end())};
}

const Placement unit_grid{{}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, true};

Regions on_own_grid(Image labels, std::optional<double> voxel_ml) {
  round_labels(labels);
  return {labels.shape(), share_labels(labels, unit_grid, labels.shape(), unit_grid), voxel_ml};
}

TEST_CASE("regions: each label gets its volume, total, mean and maximum") {
  const Regions regions = on_own_grid(row_of({7, 0, 2, 2, 7, 7.001F}), 0.5);
  const Image image = row_of({1, 100, -4, -2, 8, 3});
  const RegionTable table = regions.table(image, Units::counts);
  REQUIRE(table.rows.size() == 2);
  CHECK(table.rows[0].label == 2);
  CHECK(table.rows[0].values.maximum == -2);
  CHECK(region_text(table) ==
        "label  voxels  volume (ml)  total (counts)  mean (counts)  maximum (counts)\n"
        "    2       2            1              -6             -3                -2\n"
        "    7       3          1.5              12              4                 8\n");
  const RegionRow activity = regions.table(image, Units::becquerel_per_ml).rows[1];
  CHECK(activity.values.total == 6);
  CHECK(activity.values.mean == 4);
}

TEST_CASE("regions: deviations are those of each replicate's own total, mean and maximum") {
  const Regions regions = on_own_grid(row_of({1, 1, 2, 2}), 2.0);
  RegionSpread spread;
  // The first region's voxels cancel, so its total never changes although they do.
  for (const float step : {-1.0F, 0.0F, 1.0F}) {
    CHECK(spread.deviations().empty() == (step < 1));
    spread.add(regions.measure(row_of({1e6F + step, 5 - step, 10 + step, 20 + 3 * step}), Units::becquerel_per_ml));
  }
  const RegionTable table = regions.table(row_of({1e6F, 5, 10, 20}), Units::becquerel_per_ml, spread);
  CHECK(table.replicates == 3);
  CHECK(region_csv(table) ==
        "label,voxels,volume_ml,total,total_std,mean,mean_std,maximum,maximum_std,total_units,units\n"
        "1,2,4,2000010,0,500002.5,0,1000000,1,Bq,Bq/ml\n"
        "2,2,4,60,8,15,2,20,3,Bq,Bq/ml\n");
  CHECK(region_cells(table)[0][3] == "total (Bq)");
  CHECK(region_cells(table)[1][3] == "2000010");
  CHECK(region_cells(table)[2][4] == "8");
}

TEST_CASE("regions: what is unknown is an empty cell in the CSV, and no column in the text") {
  const RegionTable table = on_own_grid(row_of({1}), {}).table(row_of({3}), Units::unknown);
  CHECK_THAT(region_csv(table), ContainsSubstring("\n1,1,,3,,3,,3,,,\n"));
  CHECK(region_cells(table)[0] == std::vector<std::string>{"label", "voxels", "total", "mean", "maximum"});
}

TEST_CASE("regions: values that are no labels are refused") {
  for (const float bad : {1.5F, -1.0F, 1e9F, NAN, INFINITY}) {
    CHECK_THROWS_WITH(on_own_grid(row_of({1, bad}), 1.0), ContainsSubstring("/image[0, 0, 1] is"));
  }
  CHECK_THROWS_WITH(on_own_grid(row_of({0, 0}), 1.0), ContainsSubstring("background"));
  Image many({1, 1, most_labels + 1}, 0.0F);
  std::iota(many.values().begin(), many.values().end(), 1.0F);
  CHECK_THROWS_WITH(on_own_grid(many, 1.0), ContainsSubstring("more than 10000"));
  CHECK_THROWS_AS(on_own_grid(row_of({1, 1}), 1.0).measure(row_of({1}), Units::counts), InputError);
}

TEST_CASE("regions: a voxel counts by the share that a label covers, whichever way the labels are stored") {
  // The label runs from 0.25 to 2.25, over voxels whose faces are at -0.5, 0.5, 1.5 and 2.5.
  const Placement fine{{0, 0, 0}, {{{0.5, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, true};
  const bool backwards = GENERATE(false, true);
  const Regions regions({1, 1, 4},
                        share_labels(backwards ? row_of({0, 0, 3, 3, 3, 3, 0}) : row_of({0, 3, 3, 3, 3, 0, 0}),
                                     backwards ? reversed(fine, 0, 7) : fine, {1, 1, 4}, unit_grid),
                        2.0);
  const RegionRow row = regions.table(row_of({100, 10, 20, 1000}), Units::counts).rows.at(0);
  CHECK(row.voxels == Approx(2));
  CHECK(row.volume_ml.value() == Approx(4));
  CHECK(row.values.total == Approx(0.25 * 100 + 10 + 0.75 * 20));
  CHECK(row.values.maximum == 20);
}

TEST_CASE("regions: a label keeps its volume and its centre on a tilted grid of finer or coarser voxels") {
  const double size = GENERATE(0.3, 2.7);
  const double cosine = size * std::cos(0.5);
  const double sine = size * std::sin(0.5);
  const Placement tilted{{9.2, 6.1, 7.4}, {{{cosine, sine, 0}, {-sine, cosine, 0}, {0, 0, -size}}}, true};
  const LabelShares shares = share_labels(Image({3, 3, 3}, 1.0F), tilted, {20, 20, 20}, unit_grid).at(0);
  CHECK(shares.inside() == Approx(27 * std::pow(size, 3)).epsilon(1e-4));
  double x = 0;
  for (const VoxelShare& own : shares.voxels) {
    x += static_cast<double>(own.voxel % 20) * own.share / shares.inside();
  }
  CHECK(x == Approx(9.2 + cosine - sine).margin(0.05));
}

/// Voxels of 3 x 3 x 6 mm. The first slice is at z = 100, and x and y run from -15 to 15.
const PatientGrid grid{{8, 10, 10}, {3, 6}, {Point{0, 0, 100}}};

Regions load(const Volume& labels, const std::string& ending, Range slices = {0, 8}, Range measured = {0, 8},
             const Checks& checks = Checks()) {
  const ScratchFolder folder("regions");
  const FilePath file = folder.path / ("labels" + ending);
  write_volume(OutputFile(file, {}, true), labels, {});
  return load_regions(volume_file(file), grid, slices, std::array{measured},
                      {.file = "scan.dcm", .header{}, .checks = checks});
}

/// Voxels of 1 x 1 x 2 mm from the feet up, wider than the grid by 5 mm each side. z runs from 55 to 115.
Volume fine_labels() {
  return {Image({30, 40, 40}, 0.0F), Placement{{-19.5, -19.5, 56}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 2}}}, true}};
}

void fill_box(Volume& volume, Range z, Range y, Range x, float label) {
  for (Index row = 0; row < z.size() * y.size(); ++row) {
    std::fill_n(&volume.image.at(z.begin + row / y.size(), y.begin + row % y.size(), x.begin), x.size(), label);
  }
}

TEST_CASE("regions: finer labels reach the grid by patient coordinates, from any format") {
  Volume labels = fine_labels();
  fill_box(labels, {15, 21}, {8, 14}, {26, 35}, 3);  // z from 85 to 97, y from -12 to -6 and x from 6 to 15.
  const Checks checks;
  const Regions regions = load(labels, GENERATE(".nii.gz", ".h5"), {1, 6}, {0, 5}, checks);
  CHECK(checks.warnings().empty());
  REQUIRE(regions.labels().shape() == ImageShape{5, 10, 10});
  CHECK(regions.labels().at(0, 1, 7) == 3);
  CHECK(regions.labels().at(1, 2, 9) == 3);
  const RegionRow row = regions.table(regions.labels(), Units::counts).rows.at(0);
  CHECK(row.voxels == 12);
  CHECK(row.volume_ml.value() == Approx(12 * 6 * 9 / 1000.0));
}

TEST_CASE("regions: a plain array is taken voxel for voxel, of the whole grid or of the chosen slices") {
  const Index slices = GENERATE(8, 3);
  Volume labels{Image({slices, 10, 10}, 0.0F)};
  labels.image.at(slices == 8 ? 5 : 1, 2, 7) = 4;
  CHECK(load(labels, ".npy", {4, 7}).labels().at(1, 2, 7) == 4);
}

TEST_CASE("regions: labels that are lost, cut off or unmeasured are warned of") {
  Volume labels = fine_labels();
  fill_box(labels, {15, 21}, {8, 14}, {32, 38}, 1);
  fill_box(labels, {15, 21}, {0, 4}, {0, 4}, 2);
  fill_box(labels, {15, 16}, {20, 21}, {20, 21}, 3);
  fill_box(labels, {0, 12}, {20, 26}, {20, 26}, 4);
  const Checks checks;
  const Regions regions = load(labels, ".nii", {0, 8}, {0, 7}, checks);
  const std::string warnings = joined(checks.warnings(), "\n") + "\n";
  CHECK(regions.measure(regions.labels(), Units::counts).size() == 3);
  CHECK_THAT(warnings, ContainsSubstring("too low: 1 (50 %) [regions]\n"));
  CHECK_THAT(warnings, ContainsSubstring("outside the image are left out: 2 [regions]\n"));
  CHECK_THAT(warnings, ContainsSubstring("trusted: 4 (25 %) [regions]\n"));
}

TEST_CASE("regions: a label file is refused by name if it misses the image or was interpolated") {
  Volume labels = fine_labels();
  labels.image.at(0, 0, 0) = 1;
  CHECK_THROWS_WITH(load(labels, ".nii"), ContainsSubstring(".nii: no voxel of the image"));
  labels.image.at(0, 0, 1) = 0.5;
  CHECK_THROWS_WITH(load(labels, ".nii"), ContainsSubstring(".nii: /image[0, 0, 1] is 0.5"));
}

}  // namespace
}  // namespace osem
