#include "projector/resampler.hpp"

#include <algorithm>

#include "projector/steps.hpp"

namespace osem {

AxisWeights AxisWeights::identity(Index size) {
  AxisWeights same{size, size};
  for (Index index = 0; index < size; ++index) {
    same.entries.push_back({index, index, 1});
  }
  return same;
}

AxisWeights AxisWeights::transposed() const {
  AxisWeights turned{from_size, to_size, entries};
  for (Entry& entry : turned.entries) {
    std::swap(entry.to, entry.from);
  }
  return turned;
}

Resampler::Resampler(Workspace& workspace, const std::array<AxisWeights, 3>& axes) {
  for (const AxisWeights& axis : axes) {
    std::vector<std::int32_t> firsts(axis.to_size, static_cast<std::int32_t>(axis.from_size));
    for (const AxisWeights::Entry& entry : axis.entries) {
      firsts[entry.to] = std::min(firsts[entry.to], static_cast<std::int32_t>(entry.from));
    }
    Index taps = 1;
    for (const AxisWeights::Entry& entry : axis.entries) {
      taps = std::max(taps, entry.from - firsts[entry.to] + 1);
    }
    for (std::int32_t& first : firsts) {
      first = std::min(first, static_cast<std::int32_t>(axis.from_size - taps));
    }
    std::vector<float> weights(axis.to_size * taps);
    for (const AxisWeights::Entry& entry : axis.entries) {
      weights[entry.to * taps + entry.from - firsts[entry.to]] = static_cast<float>(entry.weight);
    }
    bands_.push_back(
        {workspace.take_copy<std::int32_t>(firsts), workspace.take_copy<float>(weights), static_cast<int>(taps)});
  }
}

void Resampler::add(const Array& from, Array& to) const {
  const auto band = [&](std::size_t axis) {
    return BandWeights{bands_[axis].firsts.get(), bands_[axis].weights.get(), bands_[axis].taps};
  };
  to.workspace().run(to.layout(),
                     {AddResampled{to, from, static_cast<int>(to.layout().shape().nx),
                                   static_cast<int>(from.layout().shape().nx), band(0), band(1), band(2)}});
}

}  // namespace osem
