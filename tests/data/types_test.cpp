#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "data/image.hpp"
#include "data/scan.hpp"
#include "data/subsets.hpp"
#include "data/support/limits.hpp"
#include "data/tables.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

constexpr TableShape table_shape{.views = 2, .bins = 4, .ny = 2, .nx = 3, .lsf_rows = 5, .lsf_length = 12};

TableArrays valid_arrays() {
  return {.u = Buffer<std::int32_t>(12, 0),
          .s = Buffer<std::int32_t>(12, 0),
          .lsf = Buffer<float>(60, 0.5F),
          .normalization = Buffer<float>(8, 1.0F)};
}

template <class T>
std::vector<T> listed(std::span<const T> values) {
  return {values.begin(), values.end()};
}

TEST_CASE("tables take the last row, the last shift, dead bins and a negative LSF") {
  TableArrays arrays = valid_arrays();
  arrays.u[3] = 4;
  arrays.s[3] = 8;
  arrays.normalization = {0, infinity, not_a_number, 1, 1, 1, 1, 1};
  CHECK_FALSE(Tables(table_shape, arrays).has_negative_lsf());
  arrays.lsf[4 * 12 + 7] = -0.25F;
  const Tables tables(table_shape, arrays);
  CHECK(tables.has_negative_lsf());
  CHECK(tables.lsf_row(4)[7] == -0.25F);
}

TEST_CASE("bad tables are refused by the name and value of the first bad entry") {
  TableArrays arrays = valid_arrays();
  const auto refused_with = [&](const std::string& message) {
    CHECK_THROWS_WITH(Tables(table_shape, arrays), ContainsSubstring(message));
    arrays = valid_arrays();
  };
  arrays.u[8] = arrays.u[11] = 5;
  refused_with("/U[1, 0, 2] is 5 but /LSF has 5 rows");
  arrays.s[4] = 9;
  refused_with("/S[0, 1, 1] is 9");
  arrays.s[0] = -1;
  refused_with("/S[0, 0, 0] is -1");
  arrays.lsf[13] = infinity;
  refused_with("/LSF[1, 1] is inf");
  arrays.normalization[6] = -2;
  refused_with("/normalization[1, 2] is -2");
  arrays.s.pop_back();
  refused_with("/S has 11 values but its shape needs 12");
  arrays.u = {1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 1, 2};
  refused_with("start at 1");
}

TEST_CASE("shapes that are empty or past a limit are refused before anything is allocated") {
  CHECK_THROWS_WITH(check_shape(TableShape{2, 4, 2, 3, 5, 3}), ContainsSubstring("rows of 3 but the detector has 4"));
  CHECK_THROWS_WITH(check_shape(TableShape{2, 4, 2, 3, limits::lsf_rows, limits::lsf_length}),
                    ContainsSubstring("values in /LSF"));
  CHECK_THROWS_WITH(check_shape(ScanShape{1, 0, 4}), ContainsSubstring("0 views"));
  CHECK_THROWS_WITH(Image({1, limits::grid_side, limits::grid_side}, 0.0F), ContainsSubstring("voxels in a slice"));
}

TEST_CASE("tables made from spans own a copy") {
  TableArrays arrays = valid_arrays();
  const Tables tables = Tables::from_spans(table_shape, {arrays.u, arrays.s, arrays.lsf, arrays.normalization});
  arrays.u[0] = 99;
  CHECK(tables.u()[0] == 0);
}

TEST_CASE("a scan sets negative values to 0 and counts them") {
  const Scan scan({2, 1, 2}, {.counts{1, -2, 3, -4}, .additive{0, 1, -1, 2}});
  CHECK(listed(scan.spans().counts) == std::vector<float>{1, 0, 3, 0});
  CHECK(listed(scan.spans({1, 2}).additive) == std::vector<float>{0, 2});
  CHECK(scan.spans({1, 2}).slice_normalization.empty());
  CHECK(scan.negative_counts() == 2);
  CHECK(scan.negative_additive() == 1);
  CHECK_THROWS_WITH(scan.spans({1, 3}), ContainsSubstring("1:3"));
}

TEST_CASE("a scan's bad value is named by its place in the file") {
  const float bad = GENERATE(values<float>({not_a_number, infinity, -infinity}));
  CHECK_THROWS_WITH(Scan({2, 1, 2}, {.counts{-1, 2, 3, bad}}, 10), ContainsSubstring("/projections[11, 0, 1]"));
  CHECK_THROWS_WITH(Scan({1, 1, 2}, {.counts{1, 2}, .additive{bad, 0}}), ContainsSubstring("/additive[0, 0, 0]"));
  CHECK_THROWS_WITH(Scan({1, 1, 2}, {.counts{1, 2}, .slice_normalization{bad, -1}}),
                    ContainsSubstring("/slice_normalization[0, 0, 1] is -1"));
}

TEST_CASE("an image is stored with x fastest, and names a voxel that is not finite") {
  Image image({2, 3, 4}, 0.0F);
  std::iota(image.values().begin(), image.values().end(), 0.0F);
  CHECK(image.at(1, 2, 1) == 21);
  CHECK(image.values({1, 2}).front() == 12);
  CHECK_NOTHROW(check_finite(image));
  image.at(1, 0, 3) = not_a_number;
  CHECK_THROWS_WITH(check_finite(image), ContainsSubstring("/image[1, 0, 3]"));
  CHECK_THROWS_WITH(Image({2, 3, 4}, Buffer<float>(23, 0.0F)), ContainsSubstring("23 values"));
}

TEST_CASE("30 views make 7 subsets of 4 or 5, with each view once") {
  const Subsets subsets = Subsets::interleaved(30, 7);
  REQUIRE(subsets.count() == 7);
  for (Index subset = 0; subset < 7; ++subset) {
    CHECK(subsets[subset].size() == (subset < 2 ? 5U : 4U));
    CHECK(std::ranges::all_of(subsets[subset], [&](Index view) { return view % 7 == subset; }));
  }
  CHECK(subsets.uses_each_view_once());
  CHECK(subsets.largest() == 5);
}

TEST_CASE("30 views in 31 subsets is an error that names both numbers") {
  CHECK_THROWS_WITH(Subsets::interleaved(30, 31), ContainsSubstring("30 views into 31 subsets"));
}

TEST_CASE("by default a subset has about 16 views") {
  CHECK(Subsets::choose(3, {}, {}).count() == 1);
  CHECK(Subsets::choose(30, {}, {}).count() == 2);
  CHECK(Subsets::choose(336, {}, {}).count() == 21);
}

TEST_CASE("a table of subsets is used unless another number of subsets is asked for") {
  const SubsetTable table{.values{4, 0, 1, 3, 2, -1}, .rows = 2};
  const std::vector<std::int32_t> order{4, 0, 1, 3, 2};
  CHECK(listed(Subsets::choose(5, {}, table).order()) == order);
  CHECK(listed(Subsets::choose(5, 2, table)[1]) == std::vector<std::int32_t>{3, 2});
  CHECK(listed(Subsets::choose(5, 3, table).order()) == std::vector<std::int32_t>{0, 3, 1, 4, 2});

  const SubsetTable flat{.values = table.values, .rows{}};
  CHECK(listed(Subsets::choose(5, 3, flat)[1]) == std::vector<std::int32_t>{1, 3});
  CHECK_THROWS_WITH(Subsets::choose(5, {}, flat), ContainsSubstring("{subsets}"));
  CHECK_THROWS_WITH(Subsets::choose(5, 4, flat), ContainsSubstring("4 equal rows"));
}

TEST_CASE("a subset may repeat or leave out views, but not be empty or name one that does not exist") {
  CHECK_FALSE(Subsets(3, {{0, 1}, {1, 2}}).uses_each_view_once());
  CHECK_FALSE(Subsets(3, {{0}, {2}}).uses_each_view_once());
  CHECK_THROWS_WITH(Subsets(3, {{0, 1}, {}}), ContainsSubstring("row 1 of /subsets holds no view"));
  CHECK_THROWS_WITH(Subsets(3, {{0, 1}, {3}}), ContainsSubstring("holds view 3 but there are 3 views"));
}

}  // namespace
}  // namespace osem
