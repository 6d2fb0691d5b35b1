#include "recon/model/peak.hpp"

#include <algorithm>

namespace osem {

Scan Peak::load(Index time_slot, Range own_rows) const {
  ScanArrays arrays = scan.read_padded(own_rows, {scan.window(), time_slot});
  scatter.add_to(arrays.additive, own_rows, time_slot);
  corrections.apply(arrays, own_rows, time_slot);
  const ScanShape shape{own_rows.size(), scan.header.shape.views, scan.header.shape.bins};
  return about_file(scan.file, [&] { return Scan(shape, std::move(arrays), own_rows.begin); });
}

ScanDraws Peak::draws(Index time_slot, Index beds) const {
  const Range all = corrections.slices;
  ScanDraws own{.scatter = scatter.windows(all, time_slot, std::ssize(scan.acquisition().windows) + 2 * number),
                .stream = time_slot * beds + bed,
                .first_row = all.begin,
                .window = number > 0 ? std::optional(scan.window()) : std::nullopt};
  if (!own.scatter.terms.empty() && scan.header.has_additive) {
    Buffer<float>& fixed = own.scatter.fixed_additive = scan.read_padded(all, {scan.window(), time_slot}).additive;
    std::ranges::replace_if(
        fixed, [](float value) { return value < 0; }, 0.0F);
  }
  return own;
}

}  // namespace osem
