// Reading the projections of an NM TOMO or GATED TOMO file.
#include <algorithm>

#include "io/dicom/dicom.hpp"
#include "io/dicom/file.hpp"
#include "io/dicom/heads.hpp"
#include "io/dicom/kind.hpp"
#include "io/dicom/orbit.hpp"
#include "io/dicom/scale.hpp"
#include "io/dicom/series.hpp"
#include "io/dicom/study.hpp"
#include "io/dicom/view_times.hpp"

namespace osem::dicom {
namespace {

struct Projections {
  ScanHeader header;
  FrameOrder order;
  std::vector<Flips> flips;
};

EnergyWindow read_window(const Item& item) {
  EnergyWindow window{item.text(tags::energy_window_name)};
  for (const Item& range : item.items(tags::energy_window_range_sequence)) {
    const double lower = range.number(tags::energy_window_lower_limit).value_or(-1);
    const double upper = range.number(tags::energy_window_upper_limit).value_or(-1);
    if (lower >= 0 && upper > lower) {
      window.ranges.push_back({lower, upper});
    }
  }
  return window;
}

/// What was done to the counts before they were stored.
void check_history(const File& file, ScanHeader& header) {
  const Item root = file.root();
  if (file.is_lossy()) {
    const std::string ratio = root.text(tags::lossy_image_compression_ratio, 0);
    header.findings.push_back(doubt(Check::lossy, "the frames were compressed with loss", ratio.empty() ? "" : ", by ",
                                    ratio, ", so these are not the measured counts: export the original"));
  }
  for (const auto& [term, what] : {std::pair{"ATTN", "attenuation"}, {"SCAT", "scatter"}}) {
    if (is_corrected(root, term)) {
      header.notes.push_back(
          text("its counts are already corrected for ", what, ": ", tags::corrected_image, " has ", term));
    }
  }
}

Projections read_projections(const File& file) {
  const Item root = file.root();
  check_is_parallel_tomography(root);
  const ImageShape frames = file.shape();
  ScanHeader header{};
  FrameOrder order = read_frame_order(root, frames.slices);
  header.shape = {frames.ny, order.views, frames.nx};
  check_shape(header.shape);
  if (const std::vector<double> spacing = root.numbers(tags::pixel_spacing, 2);
      !spacing.empty() && std::ranges::min(spacing) > 0) {
    header.geometry.slice_size_mm = spacing[0];
    header.geometry.bin_size_mm = spacing[1];
  }
  header.acquisition = {.modality = Modality::spect,
                        .from_scanner = true,
                        .windows = {},
                        .time_slots = order.time_slots,
                        .manufacturer = root.text(tags::manufacturer),
                        .model = root.text(tags::manufacturer_model_name),
                        .exam = read_study(file)};
  for (const Index window : order.windows) {
    header.acquisition.windows.push_back(read_window(root.item(tags::energy_window_information_sequence, window)));
  }
  read_orbit(root, order, header);
  std::vector<Flips> flips = read_heads(root, order, header);
  read_view_times(root, order, header);
  check_history(file, header);
  return {std::move(header), std::move(order), std::move(flips)};
}

}  // namespace

ScanHeader read_scan_header(const FilePath& file) { return read_projections(open_one(file)).header; }

ScanArrays read_scan_arrays(const FilePath& file, Range rows, StackIndex stack) {
  const File opened = open_one(file);
  const auto [header, order, flips] = read_projections(opened);
  const ScanShape& shape = header.shape;
  Buffer<float> counts(rows.size() * shape.views * shape.bins);
  Buffer<float> frame(shape.slices * shape.bins);
  for (Index view = 0; view < shape.views; ++view) {
    opened.read_frame(order.frame(stack, view), frame);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const auto source = frame.begin() + (flips[view].rows ? shape.slices - 1 - row : row) * shape.bins;
      const auto target = counts.begin() + ((row - rows.begin) * shape.views + view) * shape.bins;
      if (flips[view].bins) {
        std::reverse_copy(source, source + shape.bins, target);
      } else {
        std::copy_n(source, shape.bins, target);
      }
    }
  }
  rescale_values(read_scale(opened.root()), counts);
  return {std::move(counts)};
}

}  // namespace osem::dicom
