#include "tools/model/count_review.hpp"

#include <algorithm>
#include <numeric>

#include "data/active_rows.hpp"
#include "data/count_survey.hpp"
#include "tools/flags/values.hpp"
#include "tools/log.hpp"

namespace osem {
namespace {

/// All time slots of a window.
CountSurvey survey_window(const ScanSource& scan, Index window) {
  // A camera's file holds whole frames, so each piece of its rows costs as much to read as all of them.
  const Index piece_values = scan.acquisition().from_scanner ? 1 << 23 : 1 << 19;
  const ScanShape& shape = scan.header.shape;
  const Index piece_rows = std::max<Index>(1, piece_values / (shape.views * shape.bins));
  CountSurvey survey(shape);
  for (Index slot = 0; slot < scan.acquisition().time_slots; ++slot) {
    for (Index row = 0; row < shape.slices; row += piece_rows) {
      const ScanArrays piece = scan.read({row, std::min(shape.slices, row + piece_rows)}, {window, slot});
      survey.add(row, {piece.counts, piece.additive, piece.slice_normalization});
    }
  }
  return survey;
}

RowChoice choose_rows(const ScanSource& scan, const ReviewRequest& request) {
  const bool suspect =
      scan.modality() != Modality::pet &&
      (scan.acquisition().from_scanner ||
       (request.couples_slices && !scan.header.geometry.radius_mm.empty() && !scan.header.has_slice_normalization));
  const RowChoice chosen = request.rows.value_or(RowChoice{suspect ? RowChoice::Kind::detect : RowChoice::Kind::all});
  if (chosen.kind == RowChoice::Kind::given && chosen.rows.end > scan.all_rows().end) {
    throw InputError(scan.file.string(), ": --active-rows is ", to_word(chosen.rows), " but the rows are ",
                     to_word(scan.all_rows()), ": give a range within them");
  }
  return chosen;
}

Range detect_rows(const ScanSource& scan, const CountSurvey& all_windows) {
  const ActiveRows found = find_active_rows(all_windows);
  scan.report(found.finding);
  if (found.rows != scan.all_rows() && found.finding.verdict == Verdict::passed) {
    log::info("only rows ", to_word(found.rows), " of ", scan.all_rows().end,
              " are fully on the crystal; the others are treated as dead (--active-rows changes that)");
  }
  return found.rows;
}

/// Surveys the window under review, and finds the rows, for which it may read the other windows too.
CountSurvey survey_scan(const ScanSource& scan, bool detects_rows, Range& active_rows) {
  const Index windows = std::ssize(scan.acquisition().windows);
  const std::optional<Index> chosen = scan.choice.window || windows == 1 ? std::optional(scan.window()) : std::nullopt;
  const auto total = [](const CountSurvey& own) { return std::reduce(own.counts.begin(), own.counts.end()); };
  CountSurvey reviewed = survey_window(scan, chosen.value_or(0));
  if (!detects_rows && chosen) {
    return reviewed;
  }
  CountSurvey all = reviewed;
  for (Index window = 0; window < windows; ++window) {
    if (window != chosen.value_or(0)) {
      CountSurvey other = survey_window(scan, window);
      all.add(other);
      if (!chosen && total(other) > total(reviewed)) {
        reviewed = std::move(other);
      }
    }
  }
  if (detects_rows) {
    active_rows = detect_rows(scan, all);
  }
  return reviewed;
}

/// `sums` is [rows, views], or empty.
double live_total(const std::vector<double>& sums, const ScanSource& scan, const CountReview& review) {
  const Index views = scan.header.shape.views;
  double total = 0;
  for (Index view = 0; view < views && !sums.empty(); ++view) {
    if (!std::ranges::binary_search(review.dead_views, view)) {
      for (Index row = review.active_rows.begin; row < review.active_rows.end; ++row) {
        total += sums[row * views + view];
      }
    }
  }
  return total / static_cast<double>(scan.acquisition().time_slots);
}

}  // namespace

CountReview review_counts(const ScanSource& scan, const ReviewRequest& request) {
  const RowChoice rows = choose_rows(scan, request);
  const bool detects_rows = rows.kind == RowChoice::Kind::detect;
  CountReview review{.active_rows = rows.kind == RowChoice::Kind::given ? rows.rows : scan.all_rows()};
  if (!request.built && !detects_rows) {
    return review;
  }
  const CountSurvey survey = survey_scan(scan, detects_rows, review.active_rows);
  review.counts = live_total(survey.counts, scan, review);
  review.additive = live_total(survey.additive, scan, review);
  if (request.built && !survey.additive.empty()) {
    scan.report(check_scatter_share("/additive", review.additive, review.counts));
  }
  return review;
}

}  // namespace osem
