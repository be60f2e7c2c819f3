#include "adapter/core/residency.h"

#include "adapter/core/error.h"
#include "adapter/core/queue.h"
#include "support/ze_names.h"

#include <algorithm>

namespace zesim::adapter {
namespace {

constexpr size_t probeBytes = 64;

/// How Intel's driver says that it could not import or bind a peer's memory. Exhaustion gives the first code too.
bool isRefusal(ze_result_t result) {
  return result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY || result == ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

bool holds(const std::vector<Device*>& devices, const Device& device) {
  return std::ranges::find(devices, &device) != devices.end();
}

void requireOnePlatform(Link link) {
  require(&link.accessor.platform() == &link.owner.platform(), Status::InvalidDevice,
          "peer access needs two devices of one platform");
}

std::string describe(Device& device) {
  const auto& devices = device.platform().devices();
  const auto position = std::ranges::find(devices, &device.root(), &std::unique_ptr<Device>::get);
  return (device.parent() ? "a tile of device " : "device ") + std::to_string(position - devices.begin());
}

} // namespace

Residency::Residency(Adapter& adapter, PeerTable& peers) : adapter_(adapter), peers_(peers) {}

bool Residency::restricted() const {
  return adapter_.options().residency == ResidencyMode::Restricted;
}

void Residency::admit(const DeviceBlock& newcomer) {
  // A driver that defers backing would otherwise run out of memory at some later command.
  ZESIM_CALL(adapter_.ze(), zeContextMakeMemoryResident, newcomer.context->handle(), newcomer.owner->handle(),
             newcomer.base, newcomer.size);
  const std::lock_guard lock(mutex_);
  Block block{newcomer, {}};
  block.holders.reserve(block.context->devices().size());
  for (Device* accessor : accessorsOf(block)) {
    const ze_result_t result = makeResident(block, *accessor);
    if (!restricted() && blameLink(*block.context, Link(Accessor(accessor), Owner(block.owner)), result))
      continue;
    check(result, "zeContextMakeMemoryResident");
  }
  blocks_.insert_or_assign(newcomer.base, std::move(block));
}

void Residency::forget(const void* base) {
  const std::lock_guard lock(mutex_);
  blocks_.erase(base);
}

std::vector<Device*> Residency::accessorsOf(const DeviceBlock& block) {
  std::vector<Device*> accessors;
  accessors.reserve(block.context->devices().size());
  if (restricted()) {
    for (Device* device : enabledAccessors_[block.owner])
      if (block.context->contains(*device))
        accessors.push_back(device);
    return accessors;
  }
  for (Device* device : block.context->devices())
    if (device != block.owner && peers_.canAccess(Link(Accessor(device), Owner(block.owner))))
      accessors.push_back(device);
  return accessors;
}

bool Residency::isEnabled(Link link) {
  const std::lock_guard lock(mutex_);
  return holds(enabledAccessors_[&link.owner], link.accessor);
}

void Residency::enable(Link link) {
  requireOnePlatform(link);
  if (!restricted())
    return;
  require(&link.accessor != &link.owner, Status::InvalidOperation, "a device is not its own peer");
  require(peers_.canAccess(link), Status::InvalidOperation, "the first device cannot reach the memory of the second");

  const std::unique_lock noSubmissions(submissions_);
  require(!isEnabled(link), Status::InvalidOperation, "peer access is already enabled");
  try {
    extendResidency(link);
  } catch (...) {
    rollBackEnable(link);
    throw;
  }
}

void Residency::extendResidency(Link link) {
  const std::lock_guard lock(mutex_);
  for (auto& [base, block] : blocks_)
    if (block.owner == &link.owner && block.context->contains(link.accessor))
      check(makeResident(block, link.accessor), "zeContextMakeMemoryResident");
  enabledAccessors_[&link.owner].push_back(&link.accessor);
}

void Residency::rollBackEnable(Link link) noexcept {
  try {
    // A copy needs no enabled access, so queued work may be using these blocks.
    finishQueuesOn(link.accessor);
    const std::lock_guard lock(mutex_);
    for (auto& [base, block] : blocks_)
      if (block.owner == &link.owner && holds(block.holders, link.accessor))
        adapter_.warnIfFailed(evict(block, link.accessor), "zeContextEvictMemory");
  } catch (const std::exception& error) {
    adapter_.warn(error.what());
  }
}

void Residency::disable(Link link) {
  requireOnePlatform(link);
  if (!restricted())
    return;
  require(isEnabled(link), Status::InvalidOperation, "peer access is not enabled");
  // The long wait comes before the lock, because what is queued may depend on work that is yet to be submitted.
  finishQueuesOn(link.accessor);

  const std::unique_lock noSubmissions(submissions_);
  require(isEnabled(link), Status::InvalidOperation, "peer access is not enabled");
  finishQueuesOn(link.accessor);
  withdrawResidency(link);
}

void Residency::withdrawResidency(Link link) {
  const std::lock_guard lock(mutex_);
  std::vector<Block*> evicted;
  try {
    for (auto& [base, block] : blocks_) {
      if (block.owner != &link.owner || !holds(block.holders, link.accessor))
        continue;
      check(evict(block, link.accessor), "zeContextEvictMemory");
      evicted.push_back(&block);
    }
  } catch (...) {
    for (Block* block : evicted)
      adapter_.warnIfFailed(makeResident(*block, link.accessor), "zeContextMakeMemoryResident");
    throw;
  }
  std::erase(enabledAccessors_[&link.owner], &link.accessor);
}

ze_result_t Residency::makeResident(Block& block, Device& accessor) {
  const ze_result_t result =
      adapter_.ze().zeContextMakeMemoryResident(block.context->handle(), accessor.handle(), block.base, block.size);
  if (result == ZE_RESULT_SUCCESS && !holds(block.holders, accessor)) {
    block.holders.push_back(&accessor);
    peers_.markProven(Link(Accessor(&accessor), Owner(block.owner)));
  }
  return result;
}

ze_result_t Residency::evict(Block& block, Device& accessor) {
  // Residency is one flag for a whole card: it stays while the owner or another holder is a tile of the same one.
  const bool cardStillNeedsIt =
      accessor.sharesCardWith(*block.owner) || std::ranges::any_of(block.holders, [&](Device* holder) {
        return holder != &accessor && holder->sharesCardWith(accessor);
      });
  ze_result_t result = ZE_RESULT_SUCCESS;
  if (!cardStillNeedsIt)
    result = adapter_.ze().zeContextEvictMemory(block.context->handle(), accessor.handle(), block.base, block.size);
  if (result == ZE_RESULT_SUCCESS)
    std::erase(block.holders, &accessor);
  return result;
}

bool Residency::blameLink(Context& context, Link link, ze_result_t refusal) {
  if (!isRefusal(refusal) || &link.accessor.root() == &link.owner.root() || peers_.isProven(link))
    return false;

  const Driver& ze = adapter_.ze();
  const ze_device_mem_alloc_desc_t description{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* base = nullptr;
  if (ze.zeMemAllocDevice(context.handle(), &description, probeBytes, 0, link.owner.handle(), &base) !=
      ZE_RESULT_SUCCESS)
    return false;
  Block probe{{.context = &context, .owner = &link.owner, .base = base, .size = probeBytes}, {}};
  const ze_result_t result = makeResident(probe, link.accessor);
  ZESIM_CALL_OR_WARN(adapter_, zeMemFree, context.handle(), base);
  if (!isRefusal(result))
    return false;

  if (peers_.condemn(link))
    adapter_.warn("the driver says that " + describe(link.accessor) + " can reach the memory of " +
                  describe(link.owner) + ", but refuses even " + std::to_string(probeBytes) + " bytes with " +
                  std::string(resultName(result)) + "; that link will not be used, and copies go through the host");
  return true;
}

void Residency::finishQueuesOn(Device& accessor) {
  queues_.finish([&](Queue& queue) { return queue.device().sharesCardWith(accessor); });
}

std::shared_lock<std::shared_mutex> Residency::lockForSubmission() {
  return restricted() ? std::shared_lock(submissions_) : std::shared_lock<std::shared_mutex>();
}

} // namespace zesim::adapter
