#pragma once

#include <cfenv>
#include <cstdint>
#include <optional>
#include <xmmintrin.h>

namespace zesim::kernel {

/// For a scope, the thread rounds to nearest, keeps subnormal numbers and traps on nothing, in SSE and x87 arithmetic
/// alike. Afterwards it has the program's modes and exception flags again.
class DefaultFloatingPoint {
public:
  DefaultFloatingPoint() {
    // The x87 environment is slow to save, and in most threads it is untouched.
    if (x87Control() == x87Default && !x87Flagged()) {
      _mm_setcsr(_MM_MASK_MASK | (sse_ & _MM_EXCEPT_MASK));
    } else {
      std::fegetenv(&whole_.emplace());
      std::fesetenv(FE_DFL_ENV);
    }
  }
  ~DefaultFloatingPoint() {
    if (whole_)
      std::fesetenv(&*whole_);
    else if (x87Flagged())
      asm volatile("fnclex");
    _mm_setcsr(sse_);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

private:
  static constexpr uint16_t x87Default = 0x37F;

  static uint16_t x87Control() {
    uint16_t word = 0;
    asm volatile("fnstcw %0" : "=m"(word));
    return word;
  }
  static bool x87Flagged() {
    uint16_t status = 0;
    asm volatile("fnstsw %0" : "=a"(status));
    return (status & _MM_EXCEPT_MASK) != 0; // both units keep their flags in the same bits
  }

  unsigned sse_ = _mm_getcsr();
  std::optional<std::fenv_t> whole_;
};

} // namespace zesim::kernel
