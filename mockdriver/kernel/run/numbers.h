#pragma once

// Numbers as services get them: the bits of a scalar, in the low end of a uint64_t.

#include "mockdriver/kernel/abi.h"

#include <bit>

namespace zesim::kernel {

/// The operands of one call of a service.
struct Lanes {
  uint64_t* values;
  uint32_t width;
  uint32_t mask;

  uint64_t& at(unsigned operand, unsigned lane) const { return values[operand * width + lane]; }

  /// Calls visit(lane) for each active lane in ascending order.
  template <typename Visit>
  void forEach(const Visit& visit) const {
    for (uint32_t rest = mask; rest != 0; rest &= rest - 1)
      visit(static_cast<unsigned>(std::countr_zero(rest)));
  }
};

inline double toDouble(uint64_t bits, unsigned width) {
  if (width == 16)
    return static_cast<double>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
  return width == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

inline uint64_t fromDouble(double value, unsigned width) {
  if (width == 16)
    return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  return width == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

/// Serves Shuffle, Reduce and the two scans.
void serveSubGroup(const Site& site, const Lanes& lanes);
void serveMath(const Site& site, const Lanes& lanes);

/// Replaces each of a work-group's values with what Service::Collect returns for that work-item.
void gather(Combiner combiner, ScalarType type, Gathering gathering, std::span<uint64_t> values);

} // namespace zesim::kernel
