#include "adapter/core/commands.h"

#include "adapter/core/error.h"
#include "adapter/core/transfer.h"

namespace zesim::adapter {
namespace {

bool isEmpty(Extent extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

/// a * b + c, which must not overflow.
size_t multiplyAdd(size_t a, size_t b, size_t c) {
  size_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result), Status::InvalidSize,
          "the region is larger than any memory");
  return result;
}

/// A sub-buffer reaches to the end of its parent: SYCL makes it only as long as its first accessor's range.
void requireInside(const Buffer& buffer, size_t offset, size_t size) {
  const size_t room = buffer.storage().size() - buffer.offset();
  require(offset <= room && size <= room - offset, Status::InvalidSize, "the region does not lie within the buffer");
}

Span destination(Submission& submission, const Place& place, Extent extent) {
  if (!place.buffer)
    return {place.address, extent, place.pitches};
  BufferStorage& storage = place.buffer->storage();
  const bool whole = extent.volume() == storage.size();
  std::byte* base = storage.local(submission, whole ? Access::Overwrite : Access::Write);
  return {base + place.buffer->offset() + place.offset, extent, place.pitches};
}

Span source(Submission& submission, const Place& place, Extent extent) {
  if (!place.buffer)
    return {place.address, extent, place.pitches};
  return {place.buffer->storage().anywhere(submission) + place.buffer->offset() + place.offset, extent, place.pitches};
}

/// Whether hints mean something for the memory, on the queue's device.
bool takesHints(Queue& queue, const void* address, size_t size) {
  const std::optional<Allocation> allocation = queue.context().memory().find(address);
  if (!allocation || allocation->isMapping)
    return false;
  const auto offset = static_cast<size_t>(static_cast<const char*>(address) - static_cast<char*>(allocation->base));
  require(offset <= allocation->size && size <= allocation->size - offset, Status::InvalidSize,
          "the range does not lie within its allocation");
  Device& device = queue.device();
  return size > 0 && allocation->kind == MemoryKind::Shared &&
         (!allocation->device ||
          device.platform().peers().canAccess(Link(Accessor(&device), Owner(allocation->device))));
}

bool isInAnotherContext(const Place& place, const Queue& queue) {
  return place.buffer && &place.buffer->context() != &queue.context();
}

/// Contexts share neither memory nor events, so the host waits, and carries the bytes from one to the other.
Ref<Event> copyAcrossContexts(Queue& queue, const Place& to, const Place& from, Extent extent,
                              const SubmitOptions& options) {
  const auto queueFor = [&queue](const Place& place) {
    if (!isInAnotherContext(place, queue))
      return Ref(queue);
    return make<Queue>(place.buffer->context(), *place.buffer->context().devices().front());
  };
  barrier(queue, {.after = options.after, .blocking = true});
  std::vector<std::byte> carried(extent.volume());
  copy(*queueFor(from), Place(carried.data()), from, extent, {.blocking = true});
  copy(*queueFor(to), to, Place(carried.data()), extent, {.blocking = true});
  return barrier(queue, options);
}

} // namespace

void requireValid(const Place& place, Extent extent) {
  const size_t row = place.pitches.row ? place.pitches.row : extent.width;
  const size_t plane = multiplyAdd(row, extent.height, 0);
  const size_t slice = place.pitches.slice ? place.pitches.slice : plane;
  // SYCL gives a single row the pitches of the buffer's first accessor, whatever its shape.
  require((extent.height <= 1 || row >= extent.width) && (extent.depth <= 1 || slice >= plane), Status::InvalidSize,
          "a pitch is smaller than the region");
  const size_t reach =
      isEmpty(extent) ? 0 : multiplyAdd(extent.depth - 1, slice, multiplyAdd(extent.height - 1, row, extent.width));
  if (place.buffer)
    requireInside(*place.buffer, place.offset, reach);
}

Ref<Event> copy(Queue& queue, const Place& to, const Place& from, Extent extent, const SubmitOptions& options) {
  requireValid(to, extent);
  requireValid(from, extent);
  if (isInAnotherContext(to, queue) || isInAnotherContext(from, queue))
    return copyAcrossContexts(queue, to, from, extent, options);
  Submission submission(queue, options);
  if (!isEmpty(extent)) {
    const Span target = destination(submission, to, extent);
    const Span origin = source(submission, from, extent);
    // SYCL reads a buffer back into the very host memory that the buffer borrows.
    if (target.base != origin.base || target.row != origin.row || target.slice != origin.slice)
      appendCopy(submission, target, origin, extent, IsLast::Yes);
  }
  return submission.finish();
}

Ref<Event> fill(Queue& queue, const Place& to, std::span<const std::byte> pattern, Extent extent,
                const SubmitOptions& options) {
  require(!pattern.empty() && extent.depth == 1, Status::InvalidSize, "a fill needs a pattern, and one slice");
  requireValid(to, extent);
  Submission submission(queue, options);
  if (!isEmpty(extent))
    appendFill(submission, destination(submission, to, extent), pattern, extent);
  return submission.finish();
}

Ref<Event> barrier(Queue& queue, const SubmitOptions& options) {
  Submission submission(queue, options);
  if (!queue.options().inOrder && options.after.empty())
    submission.endWithBarrier();
  return submission.finish();
}

Ref<Event> join(Queue& queue, const SubmitOptions& options) {
  return Submission(queue, options).finish();
}

Ref<Event> prefetch(Queue& queue, const void* address, size_t size, const SubmitOptions& options) {
  const bool worthwhile = takesHints(queue, address, size);
  Submission submission(queue, options);
  if (worthwhile)
    ZESIM_CALL(submission.ze(), zeCommandListAppendMemoryPrefetch, submission.listForHints(), address, size);
  return submission.finish();
}

Ref<Event> advise(Queue& queue, const void* address, size_t size, std::span<const ze_memory_advice_t> advice,
                  const SubmitOptions& options) {
  const bool worthwhile = takesHints(queue, address, size);
  Submission submission(queue, options);
  if (worthwhile)
    for (const ze_memory_advice_t each : advice)
      ZESIM_CALL(submission.ze(), zeCommandListAppendMemAdvise, submission.listForHints(), queue.device().handle(),
                 address, size, each);
  return submission.finish();
}

Ref<Event> map(Queue& queue, Buffer& buffer, const MapRequest& request, void*& address, const SubmitOptions& options) {
  require(request.size > 0, Status::InvalidSize, "a mapping must not be empty");
  requireInside(buffer, request.offset, request.size);
  MapRequest inStorage = request;
  inStorage.offset += buffer.offset();
  Submission submission(queue, options);
  address = buffer.storage().map(submission, inStorage);
  return submission.finish();
}

Ref<Event> unmap(Queue& queue, Buffer& buffer, void* address, const SubmitOptions& options) {
  Submission submission(queue, options);
  buffer.storage().unmap(submission, address);
  return submission.finish();
}

} // namespace zesim::adapter
