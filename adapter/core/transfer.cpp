#include "adapter/core/transfer.h"

#include "adapter/core/error.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace zesim::adapter {
namespace {

/// Whether the queue's device can use the memory of `owner`, which is null for host memory.
bool reaches(Submission& submission, Device* owner) {
  Device& device = submission.device();
  return !owner || &owner->root() == &device.root() ||
         device.platform().peers().canAccess(Link(Accessor(&device), Owner(owner)));
}

/// Whether `error` came from a link that the driver claims and does not provide. That link is condemned then.
bool linkWasAtFault(Submission& submission, Device* owner, const Error& error) {
  Device& device = submission.device();
  return owner && device.platform().residency().blameLink(submission.context(), Link(Accessor(&device), Owner(owner)),
                                                          error.driverResult());
}

/// Whether one Level Zero command can copy the box. Those for regions take 32-bit measures.
bool fitsOneCommand(Span to, Span from, Extent extent) {
  if (to.hasNoGaps(extent) && from.hasNoGaps(extent))
    return true;
  const size_t largest = extent.depth == 1 ? std::max(to.row, from.row) : std::max(to.slice, from.slice);
  return std::max({largest, extent.width, extent.height, extent.depth}) <= UINT32_MAX;
}

void callCopy(const Driver& ze, const Target& target, Span to, Span from, Extent extent) {
  if (to.hasNoGaps(extent) && from.hasNoGaps(extent)) {
    ZESIM_CALL(ze, zeCommandListAppendMemoryCopy, target.list, to.base, from.base, extent.volume(), target.signal,
               target.waitCount, target.waits);
    return;
  }
  const auto narrow = [](size_t value) { return static_cast<uint32_t>(value); };
  const bool flat = extent.depth == 1;
  const ze_copy_region_t region{
      .width = narrow(extent.width), .height = narrow(extent.height), .depth = flat ? 0 : narrow(extent.depth)};
  ZESIM_CALL(ze, zeCommandListAppendMemoryCopyRegion, target.list, to.base, &region, narrow(to.row),
             flat ? 0 : narrow(to.slice), from.base, &region, narrow(from.row), flat ? 0 : narrow(from.slice),
             target.signal, target.waitCount, target.waits);
}

/// Calls `visit(to, from, part, isLast)` for parts that cover the box, each of at most `limit` bytes and fit for one
/// command.
template <class Visit>
void forEachPart(Span to, Span from, Extent extent, size_t limit, Visit visit) {
  if (to.hasNoGaps(extent) && from.hasNoGaps(extent))
    extent = {extent.volume()};
  const size_t width = std::min(extent.width, limit);
  size_t rows = width < extent.width ? 1 : std::min(extent.height, limit / width);
  if (!fitsOneCommand(to, from, {width, rows}))
    rows = 1;
  for (size_t z = 0; z < extent.depth; ++z) {
    for (size_t y = 0; y < extent.height; y += rows) {
      for (size_t x = 0; x < extent.width; x += width) {
        const Extent part{std::min(width, extent.width - x), std::min(rows, extent.height - y)};
        const bool isLast = z + 1 == extent.depth && y + part.height == extent.height && x + part.width == extent.width;
        visit(to.at(x, y, z), from.at(x, y, z), part, isLast);
      }
    }
  }
}

void copyOn(Device& runner, Submission& submission, Span to, Span from, Extent extent, IsLast last) {
  const auto copyPart = [&](Span partTo, Span partFrom, Extent part, bool isLastPart) {
    submission.append(runner, isLastPart ? last : IsLast::No,
                      [&](const Target& target) { callCopy(submission.ze(), target, partTo, partFrom, part); });
  };
  if (fitsOneCommand(to, from, extent))
    copyPart(to, from, extent, true);
  else
    forEachPart(to, from, extent, SIZE_MAX, copyPart);
}

/// Each owner moves its end to or from the host. Two buffers take turns, so one fills while the other drains.
void copyThroughHost(Submission& submission, Device& writer, Span to, Device& reader, Span from, Extent extent) {
  Context& context = submission.context();
  const size_t chunkBytes =
      std::min(context.adapter().options().stagingChunkBytes, context.memory().allocationLimit(nullptr));
  const Ref<Event> start = submission.checkpoint();
  size_t turn = 0;
  forEachPart(to, from, extent, chunkBytes, [&](Span partTo, Span partFrom, Extent part, bool isLast) {
    QueueLists::StagingBuffer& buffer = submission.stagingBuffers()[turn++ % 2];
    if (!buffer.memory)
      buffer.memory = context.memory().allocate({.kind = MemoryKind::Host, .size = chunkBytes});
    const Span staged(buffer.memory, part);
    const Ref<Event> filled =
        submission.appendAside(reader, std::array{start, buffer.drained},
                               [&](const Target& target) { callCopy(context.ze(), target, staged, partFrom, part); });
    buffer.drained = submission.appendAside(
        writer, {&filled, 1}, [&](const Target& target) { callCopy(context.ze(), target, partTo, staged, part); });
    if (isLast)
      submission.waitFor(*buffer.drained);
  });
}

/// Writes the first period of the pattern from the host, then doubles what is there until the box is full.
void fillByCopying(Device& runner, Submission& submission, Span to, std::span<const std::byte> pattern, Extent extent) {
  constexpr size_t smallestSeed = 64 * KiB;
  const bool oneRow = extent.height == 1;
  Extent seed = extent;
  if (oneRow)
    seed.width = std::min(extent.width, (smallestSeed / pattern.size() + 1) * pattern.size());
  else
    seed.height = std::min(extent.height, pattern.size() / std::gcd(pattern.size(), extent.width));
  std::byte* data = submission.hostData(seed.volume());
  for (size_t index = 0; index < seed.volume(); ++index)
    data[index] = pattern[index % pattern.size()];

  const size_t total = oneRow ? extent.width : extent.height;
  size_t done = oneRow ? seed.width : seed.height;
  copyOn(runner, submission, to, Span(data, seed), seed, done == total ? IsLast::Yes : IsLast::No);
  while (done < total) {
    const size_t count = std::min(done, total - done);
    const IsLast last = done + count == total ? IsLast::Yes : IsLast::No;
    if (oneRow)
      copyOn(runner, submission, to.at(done, 0, 0), to, {count}, last);
    else
      copyOn(runner, submission, to.at(0, done, 0), to, {extent.width, count}, last);
    done += count;
  }
}

void fillOn(Device& runner, Submission& submission, Span to, std::span<const std::byte> pattern, Extent extent) {
  if (to.hasNoGaps(extent))
    extent = {extent.volume()};
  const bool driverCanDoIt = extent.height == 1 && std::has_single_bit(pattern.size()) &&
                             pattern.size() <= runner.computeGroup().maxFillPatternBytes &&
                             extent.width % pattern.size() == 0 &&
                             reinterpret_cast<uintptr_t>(to.base) % pattern.size() == 0;
  if (!driverCanDoIt) {
    fillByCopying(runner, submission, to, pattern, extent);
    return;
  }
  submission.append(runner, IsLast::Yes, [&](const Target& target) {
    ZESIM_CALL(submission.ze(), zeCommandListAppendMemoryFill, target.list, to.base, pattern.data(), pattern.size(),
               extent.width, target.signal, target.waitCount, target.waits);
  });
}

} // namespace

void appendCopy(Submission& submission, Span to, Span from, Extent extent, IsLast last) {
  Device* writer = submission.context().memory().ownerOf(to.base);
  Device* reader = submission.context().memory().ownerOf(from.base);
  if (reaches(submission, writer) && reaches(submission, reader)) {
    try {
      copyOn(submission.device(), submission, to, from, extent, last);
      return;
    } catch (const Error& error) {
      if (!linkWasAtFault(submission, writer, error) && !linkWasAtFault(submission, reader, error))
        throw;
    }
  }
  if (writer && reader && &writer->root() != &reader->root())
    copyThroughHost(submission, *writer, to, *reader, from, extent);
  else
    copyOn(writer ? *writer : *reader, submission, to, from, extent, last);
}

void appendFill(Submission& submission, Span to, std::span<const std::byte> pattern, Extent extent) {
  Device* owner = submission.context().memory().ownerOf(to.base);
  if (reaches(submission, owner)) {
    try {
      fillOn(submission.device(), submission, to, pattern, extent);
      return;
    } catch (const Error& error) {
      if (!linkWasAtFault(submission, owner, error))
        throw;
    }
  }
  fillOn(*owner, submission, to, pattern, extent);
}

} // namespace zesim::adapter
