#pragma once

#include "proof/steps/outcome.h"
#include "support/roles.h"

#include <memory>
#include <span>

namespace zesim {
struct Driver;
}

namespace zesim::proof {

/// A program's view of one adapter. Everything here throws CallFailed. It is as thread-safe as Unified Runtime.
class Client {
public:
  using Handle = void*;

  virtual ~Client() = default;

  /// Those of every platform, in order.
  virtual std::vector<Handle> devices() = 0;
  virtual std::vector<Handle> tiles(Handle device) = 0;
  virtual ze_device_handle_t nativeDevice(Handle device) = 0;
  /// Gives up the devices and the adapter. No call may follow.
  virtual void stop() {}

  virtual Answer query(Accessor<Handle> accessor, Owner<Handle> owner) = 0;
  virtual void enable(Accessor<Handle> accessor, Owner<Handle> owner) = 0;
  virtual void disable(Accessor<Handle> accessor, Owner<Handle> owner) = 0;

  virtual Handle createContext(std::span<const Handle> devices) = 0;
  virtual void releaseContext(Handle context) = 0;
  /// An adapter may leave 2D copies, or 2D fills, to the SYCL runtime.
  virtual bool copiesRows(Handle /*context*/) { return true; }
  virtual bool fillsRows(Handle /*context*/) { return true; }
  /// The device of host memory is null.
  virtual void* allocate(Handle context, MemoryKind kind, Handle device, size_t size) = 0;
  virtual void free(Handle context, void* memory) = 0;
  /// Whether graphs and the next two may be used.
  virtual bool hasGraphsAndPools() { return true; }
  /// Device memory from the pool of an in-order queue's device. The queue's later commands may use it.
  virtual void* allocateInOrder(Handle queue, size_t size) = 0;
  virtual void freeInOrder(Handle queue, void* memory) = 0;

  virtual Handle createQueue(Handle context, Handle device, bool inOrder) = 0;
  virtual void finish(Handle queue) = 0;
  virtual void releaseQueue(Handle queue) = 0;
  virtual void wait(Handle event) = 0;
  virtual void releaseEvent(Handle event) = 0;

  struct Enqueue {
    Handle queue = nullptr;
    bool blocking = false; ///< only for copies
    std::span<const Handle> after;
    Handle* event = nullptr; ///< gets the command's
    /// If set, a copy or fill of one row, or a launch, is recorded in it, and it is finalized and submitted.
    Handle graph = nullptr;
  };
  virtual Handle createGraph(Handle context, Handle device) = 0;
  /// It may wait for the graph's commands.
  virtual void releaseGraph(Handle graph) = 0;
  virtual void copy(const Enqueue& on, void* to, Region target, const void* from, Region source) = 0;
  /// A blocking copy to the host's own memory.
  virtual void download(Handle queue, std::span<uint8_t> to, const void* from) {
    copy({queue, true}, to.data(), {to.size()}, from, {to.size()});
  }
  virtual void fill(const Enqueue& on, void* to, Region target, std::span<const uint8_t> pattern) = 0;
  virtual void barrier(const Enqueue& on) = 0;

  /// Builds the SPIR-V for the device. The kernel may follow stored pointers, as all of SYCL's may.
  virtual Handle createKernel(Handle context, Handle device, std::span<const uint32_t> spirv, const char* name) = 0;
  virtual void releaseKernel(Handle kernel) = 0;
  /// One thread at a time for a kernel. A graph records it with null arguments, and is then updated.
  virtual void launch(const Enqueue& on, Handle kernel, std::span<void* const> arguments, size_t workItems) = 0;

  virtual Handle createBuffer(Handle context, size_t size) = 0;
  virtual void releaseBuffer(Handle buffer) = 0;
  /// These three block.
  virtual void writeBuffer(Handle queue, Handle buffer, size_t offset, std::span<const uint8_t> bytes) = 0;
  virtual void readBuffer(Handle queue, Handle buffer, std::span<uint8_t> bytes) = 0;
  virtual uint8_t* map(Handle queue, Handle buffer, size_t offset, size_t size, bool write) = 0;
  virtual void unmap(Handle queue, Handle buffer, uint8_t* mapped) = 0;

  /// Whether, since this was last asked, a blocking read was seen to return before its bytes had come.
  virtual bool sawEarlyReturn() { return false; }
};

/// The environment variables that give an adapter the settings of a start. An empty value is an unset one.
inline std::vector<std::pair<std::string, std::string>> settingsFor(const Start& start) {
  return {{"SYCL_UR_L0_RESTRICT_USM_RESIDENCY_TO_P2P", start.mode == Mode::Restricted ? "1" : ""},
          {"UR_L0_DISABLE_USM_ALLOCATOR", start.pooling ? "" : "1"},
          {"SYCL_PI_LEVEL_ZERO_DISABLE_USM_ALLOCATOR", ""},
          {"ZESIM_INTERNAL_STAGING_BYTES", start.stagingBytes ? std::to_string(*start.stagingBytes) : ""}};
}

/// A client of a new instance of zesim's adapter, inside this process. It goes through the ur* entry points where the
/// build has those, and else through the adapter's core. The driver's table must outlive it.
std::unique_ptr<Client> makeOwnClient(const Driver& driver, const Start& start);
/// Which of the two, for reports.
std::string_view ownClientRoute();

} // namespace zesim::proof
