#include "recon/footprint.hpp"

#include <algorithm>

#include "recon/map_search.hpp"

namespace osem {

Footprint workspace_bytes(const TableModel& model, std::span<const Index> rows, const ScanParts& parts) {
  const auto count = [](bool condition, Index number = 1) { return condition ? number : 0; };
  const Projector& first = *model.parts().front().projector;
  const ImageShape shape = model.image_shape(rows.front());
  const OperatorBytes whole = first.operator_bytes(shape.slices, parts.factors);
  const bool is_combined = model.parts().size() > 1 || model.parts().front().cut;

  Index kept = 0;
  Index borrowed = 0;
  Index read_back = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Projector& projector = *model.parts()[index].projector;
    const OperatorBytes own = projector.operator_bytes(rows[index], parts.factors);
    const Index window = projector.operator_bytes(rows[index] + 2 * parts.window_margin, {}).scan;
    const bool has_windows = parts.scatter_windows > 0;
    // The counts and the additive term; projections; and a bootstrap's means, fixed term and windows.
    kept += own.kept + parts.scatter_windows * window +
            own.scan * (1 + count(parts.additive || has_windows) + count(parts.projects || is_combined) +
                        count(parts.bootstrap) + count(has_windows));
    read_back += count(parts.projects, own.scan);
    // A part's image and its correction; arrays on their way to a GPU; and the estimate of scatter, twice.
    borrowed = std::max(borrowed, own.borrowed + count(is_combined, 2 * own.image) +
                                      count(own.is_on_gpu, own.image + own.scan) + count(has_windows, 2 * window));
  }
  const Index sensitivity =
      whole.shares_sensitivity && !is_combined ? divide_up(whole.image, shape.slices) : whole.image;
  // A prior has the mean sensitivity, what was held, a correction, a subset's sensitivity and the padded copy.
  const Index padded = whole.image / shape.size() * (shape.slices + 2) * (shape.ny + 2) * (shape.nx + 2);
  // A search's images stand for the solver's own and three of those. A GPU also holds the parts of its sums.
  constexpr Index sum_bytes = 1 << 13;
  const Index search = count(parts.search, (MapSearch::images - 4) * whole.image + sum_bytes);
  const Index bytes = kept + borrowed + search + whole.image * (1 + count(is_combined)) +
                      (first.subsets().count() + 1) * sensitivity + count(parts.penalty, 4 * whole.image + padded);
  read_back += count(parts.penalty, sensitivity);
  return whole.is_on_gpu ? Footprint{read_back, bytes} : Footprint{read_back + bytes};
}

}  // namespace osem
