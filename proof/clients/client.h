#pragma once

#include "adapter/core/options.h"
#include "proof/steps/outcome.h"
#include "support/roles.h"
#include "support/ze_driver.h"

#include <memory>
#include <span>

namespace zesim::proof {

/// Thrown for any result but success.
struct CallFailed {
  Result result{};
};

/// A program's view of one adapter. The build implements it over the ur* entry points where those exist, and over the
/// adapter's core elsewhere. Everything here throws CallFailed, and Violation for a broken calling convention.
class Client {
public:
  using Handle = void*;

  /// The table must outlive the client.
  static std::unique_ptr<Client> make(const Driver& driver, adapter::Options options);
  /// What the calls go through, for reports.
  static std::string_view route();
  virtual ~Client() = default;

  /// Those of every platform, in order.
  virtual std::vector<Handle> devices() = 0;
  virtual std::vector<Handle> tiles(Handle device) = 0;
  virtual ze_device_handle_t nativeDevice(Handle device) = 0;

  struct Answer {
    int access = 0, atomics = 0;
  };
  virtual Answer query(Accessor<Handle> accessor, Owner<Handle> owner) = 0;
  virtual void enable(Accessor<Handle> accessor, Owner<Handle> owner) = 0;
  virtual void disable(Accessor<Handle> accessor, Owner<Handle> owner) = 0;

  virtual Handle createContext(std::span<const Handle> devices) = 0;
  virtual void releaseContext(Handle context) = 0;
  virtual void* allocate(Handle context, Handle device, size_t size) = 0;
  virtual void free(Handle context, void* memory) = 0;
  virtual Handle createBuffer(Handle context, size_t size) = 0;
  virtual void releaseBuffer(Handle buffer) = 0;

  /// In order.
  virtual Handle createQueue(Handle context, Handle device) = 0;
  virtual void finish(Handle queue) = 0;
  virtual void releaseQueue(Handle queue) = 0;
  virtual void copy(Handle queue, void* to, const void* from, size_t size, bool blocking) = 0;
  /// These two block.
  virtual void writeBuffer(Handle queue, Handle buffer, size_t offset, std::span<const uint8_t> bytes) = 0;
  virtual void readBuffer(Handle queue, Handle buffer, std::span<uint8_t> bytes) = 0;
};

} // namespace zesim::proof
