#pragma once

#include <cstdint>

namespace zesim::base {

class Definedness;

/// What memory holds before it is written: a NaN as a half, and far from any likely value as anything else.
inline constexpr uint8_t freshByte = 0xFE;

/// Where undefined bits came from. Of two origins, the larger number stands for both.
struct Origin {
  enum class Kind : uint32_t {
    None,
    Allocation, ///< the index is its serial number
    Named,      ///< by the driver, which has the text
    InKernel,   ///< by the running kernel's code; never stored in global memory
  };
  static constexpr uint32_t computedBit = 1; ///< the bits were computed from such bits, and not only moved
  static constexpr uint32_t indexMask = UINT32_MAX >> 3;

  static constexpr Origin of(Kind kind, uint64_t index) {
    return {static_cast<uint32_t>(index) << 3 | static_cast<uint32_t>(kind) << 1};
  }
  constexpr Kind kind() const { return static_cast<Kind>(number >> 1 & 3); }
  constexpr uint32_t index() const { return number >> 3; }
  constexpr bool isComputed() const { return (number & computedBit) != 0; }

  uint32_t number = 0;
};

} // namespace zesim::base
