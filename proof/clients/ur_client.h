#pragma once

#include "proof/clients/client.h"
#include "proof/clients/ur_library.h"

namespace zesim::proof {

/// Calls any release of Unified Runtime the way that SYCL does.
class UrClient : public Client {
public:
  /// Keeps the reference. The adapter stays the caller's.
  UrClient(const UrLibrary& library, Handle adapter) : ur_(library), adapter_(adapter) {}

  std::vector<Handle> devices() override;
  std::vector<Handle> tiles(Handle device) override;
  ze_device_handle_t nativeDevice(Handle device) override;
  void stop() override;

  Answer query(Accessor<Handle> accessor, Owner<Handle> owner) override;
  void enable(Accessor<Handle> accessor, Owner<Handle> owner) override;
  void disable(Accessor<Handle> accessor, Owner<Handle> owner) override;

  Handle createContext(std::span<const Handle> devices) override;
  void releaseContext(Handle context) override { ur_.call(ur_.urContextRelease, context); }
  bool copiesRows(Handle context) override { return isSet(ur_.urContextGetInfo, context, ur::contextInfoMemcpy2D); }
  bool fillsRows(Handle context) override { return isSet(ur_.urContextGetInfo, context, ur::contextInfoFill2D); }
  void* allocate(Handle context, MemoryKind kind, Handle device, size_t size) override;
  void free(Handle context, void* memory) override { ur_.call(ur_.urUSMFree, context, memory); }
  bool hasGraphsAndPools() override { return ur_.release == "2025.2" || ur_.release == "2025.3"; }
  void* allocateInOrder(Handle queue, size_t size) override;
  void freeInOrder(Handle queue, void* memory) override { enqueue(ur_.urEnqueueUSMFreeExp, {queue}, nullptr, memory); }
  Handle createGraph(Handle context, Handle device) override;
  void releaseGraph(Handle graph) override { ur_.call(ur_.urCommandBufferReleaseExp, graph); }

  Handle createQueue(Handle context, Handle device, bool inOrder) override;
  void finish(Handle queue) override { ur_.call(ur_.urQueueFinish, queue); }
  void releaseQueue(Handle queue) override { ur_.call(ur_.urQueueRelease, queue); }
  void wait(Handle event) override { ur_.call(ur_.urEventWait, uint32_t{1}, &event); }
  void releaseEvent(Handle event) override { ur_.call(ur_.urEventRelease, event); }

  void copy(const Enqueue& on, void* to, Region target, const void* from, Region source) override;
  void fill(const Enqueue& on, void* to, Region target, std::span<const uint8_t> pattern) override;
  void barrier(const Enqueue& on) override { enqueue(ur_.urEnqueueEventsWaitWithBarrier, on); }

  Handle createKernel(Handle context, Handle device, std::span<const uint32_t> spirv, const char* name) override;
  void releaseKernel(Handle kernel) override { ur_.call(ur_.urKernelRelease, kernel); }
  void launch(const Enqueue& on, Handle kernel, std::span<void* const> arguments, size_t workItems) override;

  Handle createBuffer(Handle context, size_t size) override;
  void releaseBuffer(Handle buffer) override { ur_.call(ur_.urMemRelease, buffer); }
  void writeBuffer(Handle queue, Handle buffer, size_t offset, std::span<const uint8_t> bytes) override;
  void readBuffer(Handle queue, Handle buffer, std::span<uint8_t> bytes) override;
  uint8_t* map(Handle queue, Handle buffer, size_t offset, size_t size, bool write) override;
  void unmap(Handle queue, Handle buffer, uint8_t* mapped) override;

private:
  /// Calls a function whose parameters are a queue, these, a wait list and an event.
  template <class... Arguments>
  void enqueue(const UrFunction& function, const Enqueue& on, Arguments... arguments) const {
    ur_.call(function, on.queue, arguments..., static_cast<uint32_t>(on.after.size()),
             on.after.empty() ? nullptr : on.after.data(), on.event);
  }
  /// Calls a function that appends to a graph, with no dependencies, and finalizes the graph.
  template <class... Arguments>
  void record(const UrFunction& function, Handle graph, Handle* command, Arguments... arguments) const {
    ur_.call(function, graph, arguments..., uint32_t{0}, nullptr, uint32_t{0}, nullptr, nullptr, nullptr, command);
    ur_.call(ur_.urCommandBufferFinalizeExp, graph);
  }
  void submitGraph(const Enqueue& on) const;
  void launchInGraph(const Enqueue& on, Handle kernel, std::span<void* const> arguments, size_t workItems) const;
  static bool isSet(const UrFunction& getInfo, Handle object, uint32_t property);
  int peerInfo(Handle accessor, Handle owner, uint32_t property, std::vector<std::string>& breaches) const;

  const UrLibrary& ur_;
  Handle adapter_;
  std::vector<Handle> tiles_; ///< to release
};

} // namespace zesim::proof
