#include "data/scan_source.hpp"

#include "data/support/error.hpp"

namespace osem {
namespace {

class MemoryScan final : public ScanSource {
 public:
  explicit MemoryScan(ScanView scan)
      : ScanSource({.shape = scan.shape,
                    .geometry = scan.geometry,
                    .has_slice_normalization = !scan.spans.slice_normalization.empty(),
                    .has_additive = !scan.spans.additive.empty(),
                    .acquisition = scan.acquisition}),
        scan_(std::move(scan)) {}

 private:
  [[nodiscard]] ScanArrays read_rows(Range rows, StackIndex stack) const override {
    const Index sinogram = scan_.shape.views * scan_.shape.bins;
    const auto copy = [&](std::span<const float> all) {
      const auto part = all.empty() ? all : all.subspan(rows.begin * sinogram, rows.size() * sinogram);
      return Buffer<float>(part.begin(), part.end());
    };
    const Index index = stack.window * scan_.acquisition.time_slots + stack.time_slot;
    return {copy(index == 0 ? scan_.spans.counts : scan_.more_counts.at(index - 1)),
            copy(index == 0 ? scan_.spans.additive : std::span<const float>()), copy(scan_.spans.slice_normalization)};
  }

  ScanView scan_;
};

}  // namespace

ScanArrays ScanSource::read(Range rows, StackIndex stack) const {
  select_slices(rows, header_.shape.slices);
  const Index windows = std::ssize(header_.acquisition.windows);
  if (stack.window < 0 || stack.window >= windows) {
    throw InputError("has no energy window ", stack.window + 1, ": its windows are 1 to ", windows);
  }
  if (stack.time_slot < 0 || stack.time_slot >= header_.acquisition.time_slots) {
    throw InputError("has no time slot ", stack.time_slot + 1, ": its slots are 1 to ", header_.acquisition.time_slots);
  }
  ScanArrays arrays = read_rows(rows, stack);
  check_normalization({rows.size(), header_.shape.views, header_.shape.bins}, arrays.slice_normalization, rows.begin);
  return arrays;
}

StoredTables ScanSource::read_tables(const TableHints& /*hints*/) const { throw InputError("holds no tables"); }

std::shared_ptr<const ScanSource> scan_in_memory(ScanView scan) {
  return std::make_shared<MemoryScan>(std::move(scan));
}

}  // namespace osem
