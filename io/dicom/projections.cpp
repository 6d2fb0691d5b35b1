// Reading the projections of an NM TOMO or GATED TOMO file.
#include <algorithm>
#include <mutex>

#include "io/dicom/dicom.hpp"
#include "io/dicom/exam.hpp"
#include "io/dicom/file.hpp"
#include "io/dicom/kind.hpp"
#include "io/dicom/scale.hpp"
#include "io/dicom/series.hpp"
#include "io/dicom/views.hpp"

namespace osem::dicom {
namespace {

class Projections {
 public:
  Projections(File file, const ScanShape& shape, FrameOrder order, std::vector<Flips> flips)
      : file_(std::move(file)), shape_(shape), order_(std::move(order)), flips_(std::move(flips)) {}

  Buffer<float> read(Range rows, StackIndex stack) {
    const std::scoped_lock lock(mutex_);
    Buffer<float> counts(rows.size() * shape_.views * shape_.bins);
    Buffer<float> frame(shape_.slices * shape_.bins);
    for (Index view = 0; view < shape_.views; ++view) {
      file_.read_frame(order_.frame(stack, view), frame);
      for (Index row = rows.begin; row < rows.end; ++row) {
        const auto source = frame.begin() + (flips_[view].rows ? shape_.slices - 1 - row : row) * shape_.bins;
        const auto target = counts.begin() + ((row - rows.begin) * shape_.views + view) * shape_.bins;
        if (flips_[view].bins) {
          std::reverse_copy(source, source + shape_.bins, target);
        } else {
          std::copy_n(source, shape_.bins, target);
        }
      }
    }
    rescale_values(read_scale(file_.root()), counts);
    return counts;
  }

 private:
  File file_;
  ScanShape shape_;
  FrameOrder order_;
  std::vector<Flips> flips_;
  std::mutex mutex_;
};

EnergyWindow read_window(const Item& item) {
  EnergyWindow window{item.text(DCM_EnergyWindowName)};
  for (const Item& range : item.items(DCM_EnergyWindowRangeSequence)) {
    const double lower = range.number(DCM_EnergyWindowLowerLimit).value_or(-1);
    const double upper = range.number(DCM_EnergyWindowUpperLimit).value_or(-1);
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
    const std::string ratio = root.text(DCM_LossyImageCompressionRatio, 0);
    header.findings.push_back(doubt(Check::lossy, "the frames were compressed with loss", ratio.empty() ? "" : ", by ",
                                    ratio, ", so these are not the measured counts: export the original"));
  }
  for (const auto& [term, what] : {std::pair{"ATTN", "attenuation"}, {"SCAT", "scatter"}}) {
    if (is_corrected(root, term)) {
      header.notes.push_back(
          text("its counts are already corrected for ", what, ": ", Tag(DCM_CorrectedImage), " has ", term));
    }
  }
}

}  // namespace

std::shared_ptr<const ScanSource> open_scan(const FilePath& file_or_folder) {
  File file = open_one(file_or_folder);
  const Item root = file.root();
  check_is_parallel_tomography(root);
  const ImageShape frames = file.shape();
  ScanHeader header{};
  FrameOrder order = read_frame_order(root, frames.slices);
  header.shape = {frames.ny, order.views, frames.nx};
  check_shape(header.shape);
  if (const std::vector<double> spacing = root.numbers(DCM_PixelSpacing, 2);
      !spacing.empty() && std::ranges::min(spacing) > 0) {
    header.geometry.slice_size_mm = spacing[0];
    header.geometry.bin_size_mm = spacing[1];
  }
  header.acquisition = {.modality = Modality::spect,
                        .from_scanner = true,
                        .windows = {},
                        .time_slots = order.time_slots,
                        .manufacturer = root.text(DCM_Manufacturer),
                        .model = root.text(DCM_ManufacturerModelName),
                        .exam = read_exam(file)};
  for (const Index window : order.windows) {
    header.acquisition.windows.push_back(read_window(root.item(DCM_EnergyWindowInformationSequence, window)));
  }
  read_orbit(root, order, header);
  std::vector<Flips> flips = read_heads(root, order, header);
  read_view_times(root, order, header);
  check_history(file, header);
  const auto projections =
      std::make_shared<Projections>(std::move(file), header.shape, std::move(order), std::move(flips));
  return scan_source(std::move(header),
                     [projections](Range rows, StackIndex stack) { return projections->read(rows, stack); });
}

}  // namespace osem::dicom
