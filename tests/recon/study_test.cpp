// The whole job, from a study in memory.
#include "recon/run/reconstruct.hpp"

#include "data/support/parallel.hpp"
#include "tests/support/backends.hpp"

namespace osem::testing {
namespace {

constexpr Index slices = 400;

Study study_of(const Tables& tables) {
  const ScanShape shape{slices, tables.shape().views, tables.shape().bins};
  static const Buffer<float> counts = random_counts(tables, slices, 1);
  Study study{.beds{in_memory("scan", scan_in_memory({shape, {counts}}))}};
  study.photopeaks.front().tables = in_memory<TableHints>("tables", StoredTables{tables});
  return study;
}

TEST_CASE("a study that does not fit its memory limit is handed over in pieces, which make the whole image") {
  const Study study = study_of(scanner_tables(16, 12, 32, Rows::narrow));
  ReconOptions options;
  options.running.backend = Backend::cpu;
  const Image whole = reconstruct(study, options).at(0).volume.image;
  options.running = {.backend = Backend::cpu, .threads = 1, .memory_limit = 1'500'000};
  const int threads = thread_count();
  Index seen = 0;
  const auto check_piece = [&](Index /*time_slot*/, Range piece, std::span<const float> values) {
    CHECK((piece.size() < slices && same_bits(values, whole.values(piece))));
    seen += piece.size();
  };
  CHECK(same_bits(reconstruct(study, options, {.on_piece = check_piece}).at(0).volume.image.values(), whole.values()));
  CHECK(seen == slices);
  CHECK(thread_count() == threads);
}

TEST_CASE("the library refuses numbers that are out of range, by the setting's name") {
  Study study = study_of(scanner_tables(16, 12, 32, Rows::narrow));
  ReconOptions options;
  options.calibration.cps_per_mbq = -1;
  CHECK_THROWS_WITH(reconstruct(study, options), ContainsSubstring("{calibration} is -1"));
  study.time_slot = 0;
  CHECK_THROWS_WITH(reconstruct(study), ContainsSubstring("{time_slot} is 0"));
}

}  // namespace
}  // namespace osem::testing
