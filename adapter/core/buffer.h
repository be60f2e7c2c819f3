#pragma once

#include "adapter/core/event.h"

namespace zesim::adapter {

class BufferStorage;

/// What a new buffer holds.
struct BufferContents {
  void* host = nullptr; ///< null: nothing yet
  bool borrow = false;  ///< use `host` as the buffer's place on the host, instead of copying from it
};

/// Memory that follows the commands that use it from device to device, or a part of such memory.
/// Device memory is allocated on first use. Destruction waits for the commands that use it.
class Buffer : public Object {
public:
  /// `flags` is the front end's own description, kept for it.
  Buffer(Context& context, size_t size, BufferContents contents = {}, uint32_t flags = 0);
  /// A sub-buffer. Throws InvalidSize unless it lies within the parent.
  Buffer(Buffer& parent, size_t offset, size_t size, uint32_t flags = 0);
  /// Over an allocation of the program's, which holds the contents again in the end.
  Buffer(Context& context, Native<void*> memory);
  ~Buffer();

  Context& context() const;
  BufferStorage& storage() const { return *storage_; }
  /// Within the storage.
  size_t offset() const { return offset_; }
  size_t size() const { return size_; }
  uint32_t flags() const { return flags_; }

  /// Moves the contents to the device, waits for that, and returns their address. The program may write there.
  void* exposeOn(Device& device);

private:
  std::shared_ptr<BufferStorage> storage_;
  size_t offset_ = 0;
  size_t size_ = 0;
  uint32_t flags_ = 0;
};

} // namespace zesim::adapter
