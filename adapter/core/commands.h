#pragma once

#include "adapter/core/buffer.h"
#include "adapter/core/queue.h"

namespace zesim::adapter {

class Program;

/// How a command relates to others. Each command returns its event if `wantEvent` is set, and null otherwise.
/// One that throws has left no work pending.
struct SubmitOptions {
  std::span<Event* const> after;
  bool wantEvent = false;
  bool blocking = false;
  bool timed = false;         ///< take timestamps even if the queue does not profile
  bool nested = false;        ///< the thread is in the middle of another queue's Submission
  uint32_t command = 0;       ///< becomes the event's Origin::command
  Program* program = nullptr; ///< whose global variable the command touches; it is kept until the command has run
};

/// A box of bytes.
struct Extent {
  size_t width = 0;
  size_t height = 1;
  size_t depth = 1;

  size_t volume() const { return width * height * depth; }
};

/// Where a box lies in memory. A pitch of zero means no gaps.
struct Pitches {
  size_t row = 0;
  size_t slice = 0;
};

/// One end of a copy or fill: an address (unified shared or ordinary host memory), or a place in a buffer.
struct Place {
  explicit Place(const void* address, Pitches pitches = {}) : address(address), pitches(pitches) {}
  explicit Place(Buffer& buffer, size_t offset = 0, Pitches pitches = {})
      : buffer(&buffer), offset(offset), pitches(pitches) {}

  const void* address = nullptr;
  Buffer* buffer = nullptr;
  size_t offset = 0;
  Pitches pitches;
};

/// Throws InvalidSize if a pitch is too small, or the box leaves a buffer.
void requireValid(const Place& place, Extent extent);

/// Direct if the queue's device reaches both ends; otherwise the owners do it, through the host if there are two.
/// Throws InvalidSize if the box leaves a buffer. With a buffer of another context, the call blocks.
Ref<Event> copy(Queue& queue, const Place& to, const Place& from, Extent extent, const SubmitOptions& options = {});
/// Repeats a pattern of any size along the rows of a box that is one slice deep.
Ref<Event> fill(Queue& queue, const Place& to, std::span<const std::byte> pattern, Extent extent,
                const SubmitOptions& options = {});

/// Completes after `options.after` or, if that is empty, after all earlier commands. Later commands wait for it.
Ref<Event> barrier(Queue& queue, const SubmitOptions& options = {});
/// The same, but an empty `options.after` means nothing to wait for.
Ref<Event> join(Queue& queue, const SubmitOptions& options = {});

/// Hints for shared memory; they have no effect on other memory.
Ref<Event> prefetch(Queue& queue, const void* address, size_t size, const SubmitOptions& options = {});
Ref<Event> advise(Queue& queue, const void* address, size_t size, std::span<const ze_memory_advice_t> advice,
                  const SubmitOptions& options = {});

struct MapRequest {
  size_t offset = 0;
  size_t size = 0;
  bool writes = true;
};
/// `address` is set at once, and may be used when the command is complete.
Ref<Event> map(Queue& queue, Buffer& buffer, const MapRequest& request, void*& address,
               const SubmitOptions& options = {});
Ref<Event> unmap(Queue& queue, Buffer& buffer, void* address, const SubmitOptions& options = {});

} // namespace zesim::adapter
