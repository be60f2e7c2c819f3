#include "proof/run/allocation.h"

#include "support/text.h"

#include <algorithm>
#include <utility>

namespace zesim::proof {
namespace {

constexpr uint64_t guardBytes = 16;
/// So much is written at the first use, so that later commands seldom have to wait for more to be written.
constexpr uint64_t leastKnownBytes = 4 * KiB;

void* allocate(Context& context, const Allocate& step) {
  if (step.async)
    return context.client().allocateInOrder(context.queue(step.device).handle, step.size);
  return context.client().allocate(context.handle(), step.kind,
                                   step.kind == MemoryKind::Host ? nullptr : context.rig().handleOf(step.device),
                                   step.size);
}

} // namespace

Allocation::Allocation(Context& context, const Allocate& step)
    : context_(context), kind_(step.kind), owner_(step.device), size_(step.size), async_(step.async),
      address_(static_cast<uint8_t*>(allocate(context, step))) {}

void Allocation::free() {
  if (async_)
    context_.client().freeInOrder(context_.queue(owner_).handle, address_);
  else
    context_.client().free(context_.handle(), address_);
}

uint64_t Allocation::guarded(Region region) const {
  return std::min(region.reach() + guardBytes, size_);
}

void Allocation::write(uint64_t from, Region region, Noise& noise) {
  const uint64_t end = knows(region) ? region.reach() : std::max(guarded(region), std::min(leastKnownBytes, size_));
  if (from >= end)
    return;
  // If the write fails, nothing is known.
  Bytes bytes = std::exchange(expected_, {});
  bytes.resize(std::max(end, bytes.size()));
  noise.fill({&bytes[from], end - from});
  if (kind_ == MemoryKind::Device)
    context_.client().copy({context_.queue(owner_).handle, true}, address_ + from, {end - from}, &bytes[from],
                           {end - from});
  else
    std::copy_n(&bytes[from], end - from, address_ + from);
  expected_ = std::move(bytes);
}

uint8_t* Allocation::expectChange(Region region) {
  unverified_ = std::max(unverified_, guarded(region));
  return expected_.data();
}

void Allocation::forget() {
  expected_.clear();
  unverified_ = 0;
}

std::optional<uint64_t> Allocation::verify() {
  if (unverified_ == 0)
    return std::nullopt;
  Bytes actual(std::exchange(unverified_, 0)), bytes = std::exchange(expected_, {});
  if (kind_ == MemoryKind::Device)
    context_.client().download(context_.queue(owner_).handle, actual, address_);
  else
    std::copy_n(address_, actual.size(), actual.begin());
  const std::optional<uint64_t> wrong = firstDifference(actual, bytes.data());
  if (wrong)
    std::ranges::copy(actual, bytes.begin());
  expected_ = std::move(bytes);
  return wrong;
}

std::optional<uint64_t> firstDifference(std::span<const uint8_t> actual, const uint8_t* expected) {
  if (std::equal(actual.begin(), actual.end(), expected))
    return std::nullopt;
  return std::mismatch(actual.begin(), actual.end(), expected).first - actual.begin();
}

} // namespace zesim::proof
