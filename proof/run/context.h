#pragma once

#include "proof/run/noise.h"
#include "proof/run/rig.h"
#include "proof/run/turn.h"

namespace zesim::proof {

/// A context and its queues: what the threads of a program share. Only `queue` may be called by several at once.
class Context {
public:
  using Handle = Client::Handle;
  struct Queue {
    std::string name; ///< empty for a device's own
    Device device;
    bool inOrder = true;
    Handle handle = nullptr;
  };

  Context(Rig& rig, const CreateContext& step);

  Rig& rig() const { return rig_; }
  Client& client() const { return rig_.client(); }
  Handle handle() const { return handle_; }

  /// As in SYCL, code for a tile is built for its card if the context lists that.
  Device buildTargetOf(const Device& device) const;

  void create(const CreateQueue& step);
  /// The one of that name or, with none, the device's own, which is made on first use.
  Queue queue(const Device& device, const std::string& name = {});
  /// Of the queues, then of the context.
  void release(Turn& turn);

private:
  Rig& rig_;
  std::vector<Device> devices_;
  Handle handle_;
  std::mutex mutex_; ///< guards queues_
  std::vector<Queue> queues_;
};

} // namespace zesim::proof
