// From plans of tables to one operator: a stack of photopeaks and beds, each of which sees its own part of the image.
#pragma once

#include <optional>
#include <vector>

#include "projector/combined.hpp"
#include "projector/projector.hpp"

namespace osem {

/// What explains one scan. Without a cut, the scan's rows face the image's slices.
struct TablePart {
  const Projector* projector;
  std::optional<Cut> cut{};

  bool operator==(const TablePart&) const = default;
};

/// It keeps the back end's memory from one scan to the next, and the operator too if no scan has factors of its own.
/// The projectors must outlive it and its operators. Either every part has a cut, or none has.
class TableModel {
 public:
  explicit TableModel(std::vector<TablePart> parts) : parts_(std::move(parts)) {}
  explicit TableModel(const Projector& projector) : parts_{{&projector}} {}

  [[nodiscard]] const std::vector<TablePart>& parts() const { return parts_; }
  /// For scans of this many rows.
  [[nodiscard]] ImageShape image_shape(Index rows) const;
  /// Whether a slice's counts depend on other slices, so that all must be projected at once.
  [[nodiscard]] bool couples_slices() const;

  /// With the factors of these scans, one for each part, whose counts it does not read.
  /// Throws InputError if one does not fit its tables.
  [[nodiscard]] std::shared_ptr<Operator> make_operator(std::span<const ScanSpans> scans, std::span<const Index> rows);

 private:
  std::vector<TablePart> parts_;
  std::vector<Index> rows_;
  std::shared_ptr<Workspace> workspace_;
  std::shared_ptr<Operator> plain_;
};

/// Each throws InputError, with both shapes, if the data was not made for these tables.
void check_fits(const TableShape& tables, const ScanShape& scan);
void check_fits(const TableShape& tables, const ImageShape& image);
void check_fits(const TableShape& tables, Index slices, const AttenuationMap* attenuation);

}  // namespace osem
