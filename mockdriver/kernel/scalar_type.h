#pragma once

#include <cstdint>

namespace zesim::kernel {

/// The type of one number or pointer. Vectors, arrays and structures are handled as lists of these.
struct ScalarType {
  enum class Kind : uint8_t { Integer, Float, Pointer };
  Kind kind = Kind::Integer;
  uint8_t bits = 0; ///< a Boolean is an integer of one bit

  constexpr bool isInteger() const { return kind == Kind::Integer; }
  constexpr bool isFloat() const { return kind == Kind::Float; }
  constexpr bool isPointer() const { return kind == Kind::Pointer; }
  constexpr uint32_t bytes() const { return (bits + 7U) / 8U; }
  bool operator==(const ScalarType&) const = default;
};

constexpr ScalarType integerType(unsigned bits) {
  return {ScalarType::Kind::Integer, static_cast<uint8_t>(bits)};
}
constexpr ScalarType floatType(unsigned bits) {
  return {ScalarType::Kind::Float, static_cast<uint8_t>(bits)};
}

inline constexpr ScalarType boolType = integerType(1);
inline constexpr ScalarType int8Type = integerType(8);
inline constexpr ScalarType int16Type = integerType(16);
inline constexpr ScalarType int32Type = integerType(32);
inline constexpr ScalarType int64Type = integerType(64);
inline constexpr ScalarType halfType = floatType(16);
inline constexpr ScalarType singleType = floatType(32);
inline constexpr ScalarType doubleType = floatType(64);
inline constexpr ScalarType pointerType{ScalarType::Kind::Pointer, 64};

constexpr uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

constexpr int64_t signExtend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

constexpr uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

} // namespace zesim::kernel
