// The operations of reductions, scans and atomics.
#pragma once

#include "mockdriver/kernel/run/numbers.h"

namespace zesim::kernel {

uint64_t identityOf(Combiner combiner, ScalarType type);
uint64_t combine(Combiner combiner, ScalarType type, uint64_t left, uint64_t right);

/// Calls `visit` with a function that combines two numbers. The common ones have a type of their own, so that a loop
/// over lanes does not choose again for each.
template <typename Visit>
void withCombination(Combiner combiner, ScalarType type, const Visit& visit) {
  if (combiner == Combiner::Add && type.isInteger())
    return visit([mask = lowBits(type.bits)](uint64_t left, uint64_t right) { return (left + right) & mask; });
  if (combiner == Combiner::Add && type == singleType)
    return visit([](uint64_t left, uint64_t right) -> uint64_t {
      return std::bit_cast<uint32_t>(std::bit_cast<float>(static_cast<uint32_t>(left)) +
                                     std::bit_cast<float>(static_cast<uint32_t>(right)));
    });
  visit([=](uint64_t left, uint64_t right) { return combine(combiner, type, left, right); });
}

} // namespace zesim::kernel
