#include "mockdriver/kernel/run/constant_pool.h"

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/scalar_type.h"
#include "support/text.h"

#include <algorithm>

namespace zesim::kernel {
namespace {

constexpr uint64_t maxBytes = 256 * MiB;
constexpr uint64_t gap = 256; ///< also the alignment

uint64_t endOfGap(const Window& constant) {
  return alignUp(constant.end, gap) + gap;
}

} // namespace

ConstantPool::ConstantPool(const std::vector<uint64_t>& sizes) {
  uint64_t used = 0;
  for (const uint64_t size : sizes) {
    used = endOfGap(windows_.emplace_back(Window{used, used + size}));
    if (used > maxBytes)
      invalid("the module's constants exceed the limit of {}", formatBytes(maxBytes));
  }
  storage_.resize(used + gap);
  const uint64_t start = alignUp(reinterpret_cast<uintptr_t>(storage_.data()), gap);
  for (Window& window : windows_)
    window = {start + window.begin, start + window.end};
}

const Window* ConstantPool::near(uint64_t address) const {
  const auto found = std::ranges::upper_bound(windows_, address, {}, endOfGap);
  return found != windows_.end() && found->begin <= address ? &*found : nullptr;
}

} // namespace zesim::kernel
