#pragma once

#include "adapter/core/options.h"
#include "adapter/core/peer_table.h"
#include "adapter/core/queue_set.h"

#include <map>
#include <shared_mutex>
#include <vector>

namespace zesim::adapter {

class Adapter;
class Context;

/// Device memory as the driver sees it: a pool's slab, an allocation that is not pooled, or a virtual mapping.
struct DeviceBlock {
  Context* context = nullptr;
  Device* owner = nullptr;
  void* base = nullptr;
  size_t size = 0;
};

/// Decides on which peers the device memory of one platform is resident, across all its contexts. Thread-safe.
///
/// Locks nest in this order: a command buffer, submissions, a queue, a command buffer's queue, a kernel, a context's
/// buffers, its memory, the blocks, the peer table.
class Residency {
public:
  Residency(Adapter& adapter, PeerTable& peers);

  /// Makes a new block resident on its owner, and on the peers where it belongs. If this throws, the caller frees the
  /// block, which evicts it.
  void admit(const DeviceBlock& block);
  /// Call before the block is freed.
  void forget(const void* base);

  /// In restricted mode these throw InvalidOperation for a repeat or a missing link, and change nothing on failure.
  /// In either mode, devices of two platforms are InvalidDevice.
  void enable(Link link);
  void disable(Link link);

  /// Judges a link over which the driver has just answered `refusal`. True if the link is at fault, and now condemned;
  /// false if the cause lies elsewhere, such as exhausted memory.
  bool blameLink(Context& context, Link link, ze_result_t refusal);

  /// Those of all contexts.
  QueueSet& queues() { return queues_; }
  /// Held while work is submitted, so that none slips in between the wait and the eviction in disable.
  std::shared_lock<std::shared_mutex> lockForSubmission();

private:
  struct Block : DeviceBlock {
    std::vector<Device*> holders; ///< the peers on which it has been made resident
  };

  bool restricted() const;
  bool isEnabled(Link link);
  std::vector<Device*> accessorsOf(const DeviceBlock& block);
  void extendResidency(Link link);
  void rollBackEnable(Link link) noexcept;
  void withdrawResidency(Link link);
  ze_result_t makeResident(Block& block, Device& accessor);
  ze_result_t evict(Block& block, Device& accessor);
  void finishQueuesOn(Device& accessor);

  Adapter& adapter_;
  PeerTable& peers_;

  std::shared_mutex submissions_;
  QueueSet queues_;

  std::mutex mutex_; ///< guards the rest
  std::map<const void*, Block> blocks_;
  std::map<const Device*, std::vector<Device*>> enabledAccessors_; ///< by owner
};

} // namespace zesim::adapter
