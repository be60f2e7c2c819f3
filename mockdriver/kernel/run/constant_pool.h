#pragma once

#include "mockdriver/kernel/interface.h"

namespace zesim::kernel {

/// The memory of a module's constants, which starts as zeros. Their addresses are the host's own, and a gap follows
/// each.
class ConstantPool {
public:
  /// Throws BuildError if they are too large.
  explicit ConstantPool(const std::vector<uint64_t>& sizes);
  ConstantPool(const ConstantPool&) = delete;
  ConstantPool& operator=(const ConstantPool&) = delete;

  /// In the order of the sizes.
  const std::vector<Window>& windows() const { return windows_; }
  /// The constant that the address lies in, or in whose gap it lies. Null if there is none.
  const Window* near(uint64_t address) const;

private:
  std::vector<std::byte> storage_;
  std::vector<Window> windows_;
};

} // namespace zesim::kernel
