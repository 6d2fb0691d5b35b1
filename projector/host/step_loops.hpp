// The loops that run a step on some places of one chunk.
#pragma once

#include "projector/steps.hpp"

namespace osem {

/// It is inlined into a copy for each instruction set, in which the compiler vectorises the loop over the slices.
template <class Real, class Kind>
[[gnu::always_inline]] inline void loop_over(const Kind& shared, const Layout& layout, const Chunk& chunk,
                                             Range places) {
  const Kind step = shared;  // A copy cannot be changed by the stores below.
  const std::span<const std::int32_t> elements = layout.element_of_place();
  const auto first = static_cast<int>(chunk.slices.begin);
  const auto slices = static_cast<int>(chunk.slices.size());
  for (Index place = places.begin; place < places.end; ++place) {
    const int element = elements.empty() ? static_cast<int>(place) : elements[place];
    const Index start = layout.start(chunk) + place * chunk.width;
    const int lanes = element < 0 ? 0 : slices;
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int lane = 0; lane < lanes; ++lane) {
      step.template apply<Real>({element, first + lane, start + lane});
    }
  }
}

/// In float32, with the best instruction set that this processor has.
void run_vectorised(const Step& step, const Layout& layout, const Chunk& chunk, Range places);

}  // namespace osem
