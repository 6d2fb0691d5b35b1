// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "projector/host/step_loops.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include <hwy/highway.h>

#include "projector/host/step_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace osem::HWY_NAMESPACE {

template <class Kind>
HWY_FLATTEN HWY_NOINLINE void run_kind(const Kind& step, const Layout& layout, const Chunk& chunk, Range places) {
  loop_over<float>(step, layout, chunk, places);
}

void run_step(const Step& step, const Layout& layout, const Chunk& chunk, Range places) {
  std::visit([&](const auto& kind) { run_kind(kind, layout, chunk, places); }, step.kind);
}

}  // namespace osem::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace osem {

HWY_EXPORT(run_step);

void run_vectorised(const Step& step, const Layout& layout, const Chunk& chunk, Range places) {
  HWY_DYNAMIC_DISPATCH(run_step)(step, layout, chunk, places);
}

}  // namespace osem
#endif
