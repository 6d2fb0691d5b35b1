#include "io/files.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <system_error>

#include "io/support/input_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch_folder.hpp"

namespace osem {
namespace {

std::string first_word(const FilePath& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

TEST_CASE("tables and a scan given as spans read back from one file") {
  const std::vector<std::int32_t> u{0, 1, 1, 0};
  const std::vector<std::int32_t> s{0, 1, 2, 1};
  const std::vector<float> lsf{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  const std::vector<float> normalization{1, 2, 3, 0, 5, 6};
  const std::vector<float> counts{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const TableShape shape{.views = 2, .bins = 3, .ny = 1, .nx = 2, .lsf_rows = 2, .lsf_length = 5};
  const ScratchFolder folder;
  const OutputFile file(folder.path / "both.h5", {}, false);
  write_tables(file, {Tables::from_spans(shape, {u, s, lsf, normalization}), SubsetTable{{1, 0}, 2}, 4.5}, {},
               ScanView{{2, 2, 3}, {counts}, {.angles_deg{0, 90}, .centre_bin = 1.25}});

  const StoredTables stored = read_tables(file.path());
  CHECK(stored.tables.shape() == shape);
  CHECK(std::ranges::equal(stored.tables.u(), u));
  CHECK(std::ranges::equal(stored.tables.s(), s));
  CHECK(std::ranges::equal(stored.tables.lsf(), lsf));
  CHECK(std::ranges::equal(stored.tables.normalization(), normalization));
  CHECK(stored.subsets.value().values == std::vector<std::int32_t>{1, 0});
  CHECK(stored.voxel_size_mm == 4.5);
  CHECK(open_scan(file.path())->header().geometry.centre_bin == 1.25);
  const Scan second = read_scan(file.path(), Range{1, 2});
  CHECK(std::ranges::equal(second.spans().counts, std::span(counts).last(6)));
}

TEST_CASE("an open scan does not need its file's name again") {
  const char* name = GENERATE("scan.h5", "scan.hs", "scan.nii", "scan.nii.gz", "scan.npy");
  const std::vector<float> counts{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const ScratchFolder folder;
  write_scan({folder.path / name}, {{2, 2, 3}, {counts}});
  const auto source = open_scan(folder.path / name);
  remove_all(folder.path);
  for (const Index row : {1, 0}) {
    CHECK(std::ranges::equal(source->read({row, row + 1}, {}).counts, std::span(counts).subspan(6 * row, 6)));
  }
}

TEST_CASE("read_scan takes the usual window, or none") {
  const std::vector<float> lower{1, 1};
  const std::vector<float> peak{7, 7};
  ScanView scan{.shape{1, 1, 2}, .spans{lower}, .more_counts{peak}};
  scan.acquisition.windows = {{"", {{110, 126}}}, {"", {{126, 154}}}};
  const ScratchFolder folder;
  write_scan({folder.path / "unnamed.h5"}, scan);
  CHECK_THROWS_WITH(read_scan(folder.path / "unnamed.h5"), ContainsSubstring("2 energy windows"));
  scan.acquisition.exam.tracers = {{"Tc-99m"}};
  write_scan({folder.path / "named.h5"}, scan);
  CHECK(read_scan(folder.path / "named.h5").spans().counts[0] == 7);
}

TEST_CASE("the library's writers name no file of an Interfile scan") {
  const char* name = GENERATE("image.h5", "image.nii", "image.hv", "image.npy");
  const ScratchFolder folder;
  const std::vector<float> counts{1, 2};
  write_scan({folder.path / "scan.hs"}, {{1, 1, 2}, {counts}});
  const Volume volume{.image = Image({1, 1, 2}, 1.0F),
                      .exam = open_scan(folder.path / "scan.hs")->header().acquisition.exam};
  Attributes settings{
      {"scatter", "tew"}, {"scatter_windows", "2,Doe low"}, {"warnings", "Doe low: is odd\nDoe, roi: too"}};
  for (const std::string setting :
       {"scan", "bed2_scan", "ct", "mu", "tables", "measured_lsf", "initial", "mask", "roi"}) {
    settings.insert({{setting, "Doe, " + setting}, {"peak2_" + setting, text("Doe/", setting, "/")}});
  }
  settings["peak2_scatter"] = "Doe";
  write_volume({folder.path / name}, volume, settings);
  CHECK(InputFile(folder.path / name).read(0, 1 << 20).find("Doe") == std::string::npos);
  CHECK(find_text(read_summary(folder.path / name).attributes, "scatter") == "tew");
  write_volume({folder.path / name, Content::image, {.replace = true, .identifiers = true}}, volume, settings);
  CHECK(find_text(read_summary(folder.path / name).attributes, "ct") == "Doe, ct");
}

TEST_CASE("a write that fails leaves the earlier output and no other file") {
  const ScratchFolder folder;
  const FilePath path = folder.path / "result";
  std::ofstream(path) << "earlier";
  const auto fail_midway = [](const FilePath& temporary) {
    std::ofstream(temporary) << "half";
    throw std::system_error(std::make_error_code(std::errc::no_space_on_device));
  };
  CHECK_THROWS_WITH(OutputFile(path, {}, true).write(fail_midway), ContainsSubstring("No space"));
  CHECK(first_word(path) == "earlier");
  CHECK(folder.files() == 1);
}

TEST_CASE("a file that appears while computing is not replaced") {
  const ScratchFolder folder;
  std::optional<OutputFile> claimed(std::in_place, folder.path / "result", std::vector<FilePath>{}, false);
  const OutputFile& output = *claimed;
  CHECK(!exists(output.path()));
  std::ofstream(output.path()) << "theirs";
  CHECK_THROWS_WITH(output.write([](const FilePath& temporary) { std::ofstream(temporary) << "ours"; }),
                    ContainsSubstring("exists"));
  CHECK(first_word(output.path()) == "theirs");
  claimed.reset();
  CHECK(folder.files() == 1);
}

}  // namespace
}  // namespace osem
