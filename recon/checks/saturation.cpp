#include "recon/checks/saturation.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "data/model.hpp"

namespace osem {
namespace {

/// Positive floats are ordered as their bits are, and a maximum of integers vectorises.
float highest_finite(std::span<const float> counts) {
  std::int32_t highest = 0;
  for (const float count : counts) {
    const auto bits = std::bit_cast<std::int32_t>(count);
    highest = std::max(highest, bits <= std::bit_cast<std::int32_t>(FLT_MAX) ? bits : 0);
  }
  return std::bit_cast<float>(highest);
}

/// Whether the counts are whole multiples of highest / ceiling, and of nothing coarser.
bool fills_range(std::span<const float> counts, float highest, Index ceiling) {
  const double scale = static_cast<double>(ceiling) / highest;
  Index divisor = ceiling;
  for (const float count : counts) {
    if (count > 0 && count < highest) {
      const double level = count * scale;
      if (std::abs(level - std::rint(level)) > 0.02) {
        return false;
      }
      divisor = divisor == 1 ? 1 : std::gcd(divisor, static_cast<Index>(std::rint(level)));
    }
  }
  return divisor == 1;
}

/// Whether counts rise and fall from bin to bin. A simulation with no noise may have a true plateau at a round number.
bool is_noisy(std::span<const float> counts) {
  Index peaks = 0;
  Index counted = 0;
  for (std::size_t bin = 1; bin + 1 < counts.size(); ++bin) {
    peaks += counts[bin] > std::max(counts[bin - 1], counts[bin + 1]) ? 1 : 0;
    counted += counts[bin] > 0 ? 1 : 0;
  }
  return 8 * peaks > counted;
}

Index find_ceiling(std::span<const float> counts, float highest) {
  for (Index ceiling = UINT8_MAX; ceiling <= UINT16_MAX; ceiling = 2 * ceiling + 1) {
    if (fills_range(counts, highest, ceiling)) {
      return ceiling;
    }
  }
  constexpr float least_ceiling = 999;
  const bool is_whole = highest >= least_ceiling && highest < 1 << 24 && highest == std::rint(highest);
  return is_whole && is_noisy(counts) ? static_cast<Index>(highest) : 0;
}

/// The range of 8 or 16 bits that this count nearly fills, or 0.
float range_filled_by(float highest) {
  for (const float range : {256.0F, 65536.0F}) {
    if (highest < range && highest > 0.9F * range && highest == std::rint(highest)) {
      return range;
    }
  }
  return 0;
}

/// The line must be low at both ends, which random numbers are not. The rim must be reached by a lesser step, which
/// tells a wrapped peak from the gap between two sharp sources.
bool has_crater(std::span<const float> line, float range) {
  if (line.size() < 8 || std::max({line[0], line[1], line[line.size() - 2], line.back()}) > range / 10) {
    return false;
  }
  bool fell = false;
  for (std::size_t bin = 2; bin < line.size(); ++bin) {
    const float step = line[bin] - line[bin - 1];
    if (fell && step > range / 2 && line[bin - 1] > 0) {
      return true;
    }
    fell = fell || (step < -range / 2 && line[bin] > 0 && std::abs(line[bin - 1] - line[bin - 2]) < range / 2);
  }
  return false;
}

}  // namespace

void Saturation::add(const ScanSpans& piece, Index bins) {
  std::vector<float> live(piece.slice_normalization.size());
  std::ranges::transform(piece.counts, piece.slice_normalization, live.begin(),
                         [](float count, float normalization) { return is_live(normalization) ? count : 0; });
  const std::span<const float> counts = live.empty() ? piece.counts : std::span<const float>(live);
  const float highest = highest_finite(counts);
  if (highest > -0.9F * INT16_MIN && highest <= INT16_MAX) {
    overflowed_ += std::ranges::count_if(counts, [](float count) { return count < 0.9F * INT16_MIN; });
  }
  if (const float range = range_filled_by(highest); range > 0) {
    for (Index start = 0; start < std::ssize(counts); start += bins) {
      craters_ += has_crater(counts.subspan(start, bins), range) ? 1 : 0;
    }
  }
  if (highest < highest_ || highest == 0) {
    return;
  }
  if (highest > highest_) {
    highest_ = highest;
    ceiling_ = at_highest_ = just_below_ = longest_run_ = 0;
  }
  ceiling_ = std::max(ceiling_, find_ceiling(counts, highest));
  if (ceiling_ == 0) {
    return;
  }
  const float near = highest * (1 - 4.5F / static_cast<float>(ceiling_));
  Index run = 0;
  for (const float count : counts) {
    run = count == highest ? run + 1 : 0;
    longest_run_ = std::max(longest_run_, run);
    at_highest_ += count == highest ? 1 : 0;
    just_below_ += count > near && count < highest ? 1 : 0;
  }
}

Finding Saturation::finding() const {
  // Many programs scale the highest count to a ceiling, so one bin there means nothing. Ties are common among small
  // integers, and among rescaled ones.
  const bool is_rescaled = highest_ != static_cast<float>(ceiling_);
  const bool ends_bits = std::has_single_bit(static_cast<std::uint64_t>(ceiling_) + 1);
  const Index telling_run = is_rescaled || !ends_bits ? 3 : (ceiling_ < INT16_MAX ? 2 : 1);
  if (longest_run_ >= telling_run && at_highest_ >= 3 && at_highest_ > just_below_) {
    return refusal(Check::saturation, at_highest_, " bins are saturated at ", ceiling_,
                   is_rescaled ? text(" (", highest_, " as rescaled)") : "",
                   ", so the hottest activity would be too low: acquire or export the scan with more bits, finer ",
                   "pixels or shorter views");
  }
  if (overflowed_ > 0) {
    return refusal(Check::saturation, "counts overflow at ", INT16_MAX,
                   " and become negative, which, like saturation, ",
                   "loses the hottest activity: export the scan as unsigned integers, or with more bits");
  }
  if (const float range = range_filled_by(highest_); range > 0 && craters_ >= 4) {
    return {Check::saturation, range > UINT16_MAX ? Verdict::refusal : Verdict::warning,
            text("in ", craters_, " lines the counts seem to overflow at ", range - 1, " and wrap round to 0, which, ",
                 "like saturation, loses the hottest activity: acquire or export the scan with more bits")};
  }
  return passed(Check::saturation, "the highest count is ", highest_);
}

}  // namespace osem
