#pragma once

#include "proof/run/context.h"

namespace zesim::proof {

/// Unified shared memory, and the bytes that should be at its start once its commands have run. It is written and read
/// on its own device, so that only the command under test can cross a link.
class Allocation {
public:
  Allocation(Context& context, const Allocate& step);
  void free();

  uint8_t* address() const { return address_; }
  uint64_t size() const { return size_; }
  MemoryKind kind() const { return kind_; }

  /// Whether the bytes of the region, and a few after it that a command must leave alone, are known.
  bool knows(Region region) const { return expected_.size() >= guarded(region); }
  /// These two write to the memory, so no command may be pending on it. The first makes `knows` true; the second also
  /// gives the region fresh bytes.
  void prepare(Region region, Noise& noise) { write(expected_.size(), region, noise); }
  void refresh(Region region, Noise& noise) { write(0, region, noise); }

  const uint8_t* expected() const { return expected_.data(); }
  /// For a command that writes the region. It is checked at the next `verify`.
  uint8_t* expectChange(Region region);
  /// After a command that failed.
  void forget();
  /// With no command pending: the offset of the first changed byte that is wrong. What is there is expected from now
  /// on.
  std::optional<uint64_t> verify();

private:
  uint64_t guarded(Region region) const;
  void write(uint64_t from, Region region, Noise& noise);

  Context& context_;
  MemoryKind kind_;
  Device owner_;
  uint64_t size_;
  bool async_;
  uint8_t* address_;
  Bytes expected_;
  uint64_t unverified_ = 0; ///< bytes at the start
};

/// The offset of the first difference. `actual` may be the shorter.
std::optional<uint64_t> firstDifference(std::span<const uint8_t> actual, const uint8_t* expected);

} // namespace zesim::proof
