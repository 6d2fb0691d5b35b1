#include "recon/model/count_review.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "data/slices.hpp"
#include "data/support/side_by_side.hpp"
#include "recon/checks/active_rows.hpp"
#include "recon/checks/alignment.hpp"
#include "recon/checks/count_survey.hpp"
#include "recon/checks/dead_views.hpp"
#include "recon/checks/geometry_checks.hpp"
#include "recon/checks/motion.hpp"
#include "recon/checks/saturation.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

/// Of all its time slots.
struct WindowSurvey {
  CountSurvey sums;
  Saturation saturation{};
};

WindowSurvey survey_window(const Measurement& scan, Index window, bool with_saturation) {
  // A camera's file holds whole frames, so each piece of its rows costs as much to read as all of them.
  const Index piece_values = scan.acquisition().from_scanner ? 1 << 23 : 1 << 19;
  const ScanShape& shape = scan.header.shape;
  const Index piece_rows = std::max<Index>(1, piece_values / (shape.views * shape.bins));
  WindowSurvey survey{CountSurvey(shape)};
  for (Index slot = 0; slot < scan.acquisition().time_slots; ++slot) {
    for (Index row = 0; row < shape.slices; row += piece_rows) {
      const ScanArrays piece = scan.read({row, std::min(shape.slices, row + piece_rows)}, {window, slot});
      const ScanSpans spans{piece.counts, piece.additive, piece.slice_normalization};
      survey.sums.add(row, spans);
      if (with_saturation) {
        survey.saturation.add(spans, shape.bins);
      }
    }
  }
  return survey;
}

RowChoice choose_rows(const Measurement& scan, const ReviewRequest& request) {
  const bool suspect =
      scan.modality() != Modality::pet &&
      (scan.acquisition().from_scanner ||
       (request.couples_slices && !scan.header.geometry.radius_mm.empty() && !scan.header.has_slice_normalization));
  const RowChoice chosen = request.rows.value_or(RowChoice{suspect ? RowChoice::Kind::detect : RowChoice::Kind::all});
  if (chosen.kind == RowChoice::Kind::given && chosen.rows.end > scan.all_rows().end) {
    throw InputError(scan.file.string(), ": {active_rows} is ", to_word(chosen.rows), " but the rows are ",
                     to_word(scan.all_rows()), ": give a range within them");
  }
  return chosen;
}

Range detect_rows(const Measurement& scan, const CountSurvey& all_windows) {
  const ActiveRows found = find_active_rows(all_windows);
  scan.report(found.finding);
  if (found.rows != scan.all_rows() && found.finding.verdict == Verdict::passed) {
    scan.checks.note("only rows ", to_word(found.rows), " of ", scan.all_rows().end,
                     " are fully on the crystal; the others are treated as dead ({active_rows} changes that)");
  }
  return found.rows;
}

/// Surveys the window under review, and finds the rows, for which it may read the other windows too.
WindowSurvey survey_scan(const Measurement& scan, bool detects_rows, Index at_once, Range& active_rows) {
  const Index windows = std::ssize(scan.acquisition().windows);
  const std::optional<Index> chosen = scan.has_window() ? std::optional(scan.window()) : std::nullopt;
  const auto total = [](const CountSurvey& own) { return std::reduce(own.counts.begin(), own.counts.end()); };
  if (!detects_rows && chosen) {
    return survey_window(scan, *chosen, true);
  }
  CountSurvey all(scan.header.shape);
  WindowSurvey reviewed{all};
  for (const Range some : parts_of({0, windows}, at_once)) {
    std::vector<std::optional<WindowSurvey>> surveys(some.size());
    side_by_side(some.size(), at_once, [&](Index index) {
      surveys[index] = survey_window(scan, some.begin + index, !chosen || chosen == some.begin + index);
    });
    for (Index window = some.begin; window < some.end; ++window) {
      WindowSurvey own = std::move(surveys[window - some.begin]).value();
      all.add(own.sums);
      if (chosen ? window == chosen : window == 0 || total(own.sums) > total(reviewed.sums)) {
        reviewed = std::move(own);
      }
    }
  }
  if (detects_rows) {
    active_rows = detect_rows(scan, all);
  }
  return reviewed;
}

/// `sums` is [rows, views], or empty.
double live_total(const std::vector<double>& sums, const Measurement& scan, const CountReview& review) {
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

void add_totals(const CountSurvey& survey, const Measurement& scan, CountReview& review) {
  const ScanShape& shape = survey.shape;
  const auto live_views = static_cast<double>(shape.views - std::ssize(review.dead_views));
  review.rows.assign(shape.slices, 0);
  for (Index row = 0; row < shape.slices; ++row) {
    review.rows[row] = live_total(survey.counts, scan, {{row, row + 1}, review.dead_views}) / live_views;
  }
  review.counts = live_total(survey.counts, scan, review);
  review.additive = live_total(survey.additive, scan, review);
  review.event = survey.event();
  review.bins =
      static_cast<double>(review.active_rows.size() * (shape.views - std::ssize(review.dead_views)) * shape.bins);
}

void report_any(const Measurement& scan, const std::optional<Finding>& finding) {
  if (finding) {
    scan.report(*finding);
  }
}

/// Checks the views against the geometry and each other, and returns the dead ones.
std::vector<Index> review_views(const Measurement& scan, const ScanGeometry& geometry, const CountSurvey& survey,
                                Range rows) {
  const ScanShape& shape = survey.shape;
  const bool has_heads = scan.modality() != Modality::pet;
  const std::vector<double>& angles_deg = geometry.angles_deg;
  report_any(scan, check_pixel_size(geometry, shape, scan.modality()));
  report_any(scan, has_heads ? check_orbit(geometry, survey) : std::nullopt);
  if (std::ssize(angles_deg) != shape.views ||
      !std::ranges::all_of(angles_deg, [](double angle_deg) { return std::isfinite(angle_deg); })) {
    return {};
  }
  std::vector<Index> views(shape.views);
  std::iota(views.begin(), views.end(), 0);
  scan.report(check_angles(angles_deg, {angles_deg, views}));

  const DeadViews dead = find_dead_views(survey, rows, angles_deg, scan.acquisition().view_duration_s);
  scan.checks.report(scan.file.string(), dead.findings);
  const ViewRing ring(angles_deg, dead.whole);
  const std::vector<Index> joins = has_heads ? ring.joins(shape.views, scan.acquisition().heads) : std::vector<Index>{};
  // PET takes all its views at once, so motion does not set them apart.
  report_any(scan, has_heads ? check_motion(survey, ring, joins, rows, geometry.slice_size_mm) : std::nullopt);
  const double centre_bin = geometry.centre_bin.value_or(static_cast<double>(shape.bins - 1) / 2);
  scan.checks.report(scan.file.string(), check_alignment(survey, ring, joins, centre_bin));
  return dead.views;
}

}  // namespace

CountReview review_counts(const Measurement& scan, const ReviewRequest& request) {
  const RowChoice rows = choose_rows(scan, request);
  const bool detects_rows = rows.kind == RowChoice::Kind::detect;
  CountReview review{.active_rows = rows.kind == RowChoice::Kind::given ? rows.rows : scan.all_rows()};
  if (!request.built && !detects_rows) {
    return review;
  }
  const auto [survey, saturation] = survey_scan(scan, detects_rows, request.windows_at_once, review.active_rows);
  scan.report(saturation.finding());
  if (request.built) {
    review.dead_views = review_views(scan, request.geometry, survey, review.active_rows);
  }
  if (request.built && request.grid_mm && std::ssize(request.geometry.angles_deg) == survey.shape.views) {
    report_any(scan, check_grid(request.geometry, survey, request.grid_mm->at(0), request.grid_mm->at(1)));
  }
  add_totals(survey, scan, review);
  if (request.built && !survey.additive.empty()) {
    scan.report(check_scatter_share("/additive", review.additive, review.counts));
  }
  return review;
}

CountReview review_alike(const Measurement& scan, Index window, CountReview review) {
  add_totals(survey_window(scan, window, false).sums, scan, review);
  return review;
}

}  // namespace osem
