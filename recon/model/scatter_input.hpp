// The estimate of scatter that the options ask for, or that the file's windows allow.
#pragma once

#include <vector>

#include "data/attributes.hpp"
#include "recon/bootstrap.hpp"
#include "recon/model/count_review.hpp"
#include "recon/model/scanner.hpp"

namespace osem {

/// The method that the windows beside the photopeak allow. None if the scan has its own additive term, is
/// corrected already, or is PET.
std::optional<ScatterMethod> usual_scatter_method(const Measurement& scan);

class ScatterInput {
 public:
  /// Throws InputError if what the photopeak asks for does not fit its scan.
  ScatterInput(const Measurement& scan, const Scanner& scanner, const CountReview& review);

  /// Adds the estimate, if there is one, to the additive term of these rows of a time slot.
  void add_to(Buffer<float>& additive, Range rows, Index time_slot) const;

  [[nodiscard]] bool given() const { return !terms_.empty(); }
  /// How many rows on each side of its own a row's estimate needs.
  [[nodiscard]] Index margin() const { return smoothing_ ? std::ssize(smoothing_->across_rows) - 1 : 0; }
  /// The terms that are measured counts, and so as noisy as the photopeak's. A file's estimate has none.
  [[nodiscard]] Index measured_terms() const { return is_measured_ ? std::ssize(terms_) : 0; }

  /// Those terms for these rows, and their smoothing, for a bootstrap to draw. Windows in other files are numbered from
  /// `first_spare` on.
  [[nodiscard]] ScatterWindows windows(Range rows, Index time_slot, Index first_spare) const;

  /// To record in an output.
  [[nodiscard]] const Attributes& settings() const { return settings_; }

 private:
  struct Term {
    Measurement source;
    Index window = 0;  ///< Within its source.
    double weight = 0;
  };

  void use_windows(ScatterMethod method, const Measurement& scan);
  void use_file(const ScanInput& input, const Measurement& scan);
  void review_terms(const Measurement& scan, const CountReview& review, bool built);
  [[nodiscard]] Range rows_read(Range rows) const { return smoothing_ ? smoothing_->rows_read(rows) : rows; }

  FilePath file_;
  ScanShape shape_;
  ScanGeometry geometry_;
  Range active_rows_;
  bool is_measured_ = false;
  std::vector<Term> terms_;
  std::optional<ViewSmoothing> smoothing_;
  Attributes settings_;
};

}  // namespace osem
