#include "projector/table_model.hpp"

#include <algorithm>

#include "data/model.hpp"
#include "data/support/error.hpp"

namespace osem {

ScanForm Projector::scan_form(const Layout& layout) const {
  const TableShape& shape = tables_.shape();
  ScanForm form{.layout = layout, .uses = std::vector<float>(shape.views * shape.bins), .reach = shape.axial_taps / 2};
  for (const Index view : subsets_.order()) {
    for (Index bin = view * shape.bins; bin < (view + 1) * shape.bins; ++bin) {
      form.uses[bin] += is_live(tables_.normalization()[bin]) ? 1.0F : 0.0F;
    }
  }
  return form;
}

ImageShape TableModel::image_shape(Index rows) const {
  const auto& [projector, cut] = parts_.front();
  return cut ? cut->whole : ImageShape{rows, projector->tables().shape().ny, projector->tables().shape().nx};
}

bool TableModel::couples_slices() const {
  return std::ranges::any_of(
      parts_, [](const TablePart& part) { return part.cut || part.projector->tables().couples_slices(); });
}

std::shared_ptr<Operator> TableModel::make_operator(std::span<const ScanSpans> scans, std::span<const Index> rows) {
  const bool is_plain = std::ranges::all_of(
      scans, [](const ScanSpans& scan) { return scan.slice_normalization.empty() && scan.attenuation.map == nullptr; });
  const bool is_resized = !std::ranges::equal(rows, rows_);
  if (is_resized || !is_plain) {
    plain_.reset();
  }
  if (is_resized) {
    workspace_.reset();  // First, so that the two are never in memory together.
    rows_.clear();
    workspace_ = parts_.front().projector->make_workspace();
    rows_.assign(rows.begin(), rows.end());
  }
  if (plain_) {
    return plain_;
  }
  Operators made;
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const auto& [projector, cut] = parts_[index];
    const std::shared_ptr<Operator> own = projector->make_operator(*workspace_, rows[index], scans[index]);
    made.push_back(
        cut ? std::make_shared<Crop>(own, *cut, made.empty() ? own->image().packing() : made.front()->image().packing())
            : own);
  }
  std::shared_ptr<Operator> whole = made.size() == 1 ? made.front() : std::make_shared<Stack>(made);
  plain_ = is_plain ? whole : nullptr;
  return whole;
}

void check_fits(const TableShape& tables, const ScanShape& scan) {
  if (scan.views != tables.views || scan.bins != tables.bins) {
    throw InputError("the scan has ", scan.views, " views of ", scan.bins, " bins but the tables have ", tables.views,
                     " of ", tables.bins, ": a scan is [slices, views, bins]");
  }
}

void check_fits(const TableShape& tables, Index slices, const AttenuationMap* attenuation) {
  if (attenuation == nullptr) {
    return;
  }
  const ImageShape& mu = attenuation->mu_per_cm().shape();
  if (mu != ImageShape{slices, tables.ny, tables.nx} || attenuation->views() != tables.views) {
    throw InputError("the attenuation map has ", mu.nx, "x", mu.ny, "x", mu.slices, " voxels and ",
                     attenuation->views(), " views but the job has ", tables.nx, "x", tables.ny, "x", slices, " and ",
                     tables.views);
  }
}

void check_fits(const TableShape& tables, const ImageShape& image) {
  if (image.ny != tables.ny || image.nx != tables.nx) {
    throw InputError("the image has ", image.nx, "x", image.ny, " voxels a slice but the tables have ", tables.nx, "x",
                     tables.ny, ": an image is [slices, ny, nx]");
  }
}

}  // namespace osem
