// Images and samplers, as the driver describes them to kernels.
#pragma once

#include <array>
#include <cstdint>

namespace zesim::kernel {

/// It fits one byte, so that a sampled image is one word: this above the image's id.
struct Sampler {
  enum class Addressing : uint8_t { None, Edge, Border, Repeat, Mirror }; ///< as SPIR-V numbers them

  uint8_t bits() const {
    return static_cast<uint8_t>(0x80U | unsigned{linear} << 4 | unsigned{normalised} << 3 |
                                static_cast<uint8_t>(addressing));
  }
  /// `bits` must not be 0, which stands for no sampler.
  static Sampler of(uint8_t bits) { return {static_cast<Addressing>(bits & 7), (bits & 8) != 0, (bits & 16) != 0}; }

  Addressing addressing{};
  bool normalised = false;
  bool linear = false;
};
inline constexpr unsigned imageIdBits = 56;

struct PixelFormat {
  enum class Type : uint8_t { Unsigned, Signed, UnsignedNormalised, SignedNormalised, Float }; ///< as in Level Zero
  enum Swizzle : uint8_t { Red, Green, Blue, Alpha, Zero, One };

  uint32_t bytes() const { return (uint32_t{bits[0]} + bits[1] + bits[2] + bits[3]) / 8; }

  std::array<uint8_t, 4> bits{}; ///< of each channel, from the lowest bit up; 0 for those that it lacks
  bool blueFirst = false;        ///< red and blue change places
  Type type{};
  std::array<Swizzle, 4> swizzle{Red, Green, Blue, Alpha}; ///< what each component of a kernel's texel is
};

struct Image {
  uint64_t addressOf(uint64_t x, uint64_t y, uint64_t z) const {
    return address + x * format.bytes() + y * rowPitch + z * slicePitch;
  }

  uint64_t address = 0;
  std::array<uint64_t, 3> size{1, 1, 1}; ///< in pixels; the layers of an array follow its last dimension
  uint64_t rowPitch = 0, slicePitch = 0; ///< in bytes
  uint32_t dimensions = 1;               ///< without the layers
  bool arrayed = false;
  PixelFormat format;
  uint8_t sampler = 0; ///< the bits of a bindless image's own
};

} // namespace zesim::kernel
