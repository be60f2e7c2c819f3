#pragma once

#include "adapter/core/event_store.h"
#include "adapter/core/memory.h"
#include "adapter/core/platform.h"
#include "adapter/core/pool_cache.h"

namespace zesim::adapter {

/// Devices of one platform that share memory and events. Queues, buffers, events and programs keep it alive.
/// Making one costs a single driver call and asks nothing about peers.
class Context : public Object {
public:
  /// Throws InvalidDevice unless all devices are of one platform. A repeated device counts once.
  explicit Context(const std::vector<Device*>& devices, Native<ze_context_handle_t> native = {});
  ~Context();

  Platform& platform() const { return devices_.front()->platform(); }
  Adapter& adapter() const { return adapter_; }
  const Driver& ze() const { return adapter_.ze(); }
  ze_context_handle_t handle() const { return native_.handle; }

  const std::vector<Device*>& devices() const { return devices_; }
  /// Also of each composite device whose components are all listed.
  std::vector<ze_device_handle_t> deviceHandles() const;
  /// Whether the device is listed, or the card that it is a tile of, or all of its components.
  bool contains(const Device& device) const;
  /// Throws InvalidDevice unless the context contains it.
  void requireDevice(const Device& device) const;

  /// False if all devices are one card or its tiles, where every device reaches all memory.
  bool spansCards() const { return spansCards_; }

  QueueSet& queues() { return queues_; }
  PoolCache& poolCache() { return poolCache_; }
  Memory& memory() { return memory_; }
  EventStore& events() { return *events_; }
  /// For an event that may outlive the context.
  std::shared_ptr<EventStore> sharedEvents() const { return events_; }
  /// Guards the state of all its buffers, so that a command can take several with no order among them.
  std::mutex& bufferMutex() { return bufferMutex_; }

  /// From now on the context may hold memory that the adapter did not allocate, so the driver has to be asked about
  /// unknown pointers.
  void expectForeignMemory() { foreignMemory_ = true; }
  bool mayHoldForeignMemory() const { return foreignMemory_; }

  void onDestruction(std::function<void()> action);

private:
  std::vector<Device*> devices_;
  Adapter& adapter_;
  bool spansCards_;
  Native<ze_context_handle_t> native_;
  std::atomic<bool> foreignMemory_;
  QueueSet queues_;
  Memory memory_;
  PoolCache poolCache_;
  std::shared_ptr<EventStore> events_;
  std::mutex bufferMutex_;
  std::mutex actionsMutex_;
  std::vector<std::function<void()>> destructionActions_;
};

} // namespace zesim::adapter
