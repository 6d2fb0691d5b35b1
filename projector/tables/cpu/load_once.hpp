// A load that several products share. Highway includes this once for each instruction set, hence the guard.
#if defined(OSEM_LOAD_ONCE_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef OSEM_LOAD_ONCE_TOGGLE
#undef OSEM_LOAD_ONCE_TOGGLE
#else
#define OSEM_LOAD_ONCE_TOGGLE
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace osem::cpu::HWY_NAMESPACE {

/// GCC would otherwise load the vector again as the memory operand of each product.
template <class Tag>
HWY_INLINE auto load_once(Tag own, const float* address) {
  auto value = hwy::HWY_NAMESPACE::LoadU(own, address);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(value.raw));
#endif
  return value;
}

}  // namespace osem::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
