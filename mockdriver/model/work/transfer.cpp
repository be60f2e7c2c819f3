#include "mockdriver/model/work/transfer.h"

#include "mockdriver/model/machine.h"
#include "mockdriver/model/memory/operand.h"

#include <algorithm>
#include <cstring>

namespace zesim::model {
namespace {

/// Smaller transfers finish sooner than the lock could be handed over.
constexpr uint64_t largestUnderLock = 64 * KiB;
/// Smaller transfers finish sooner than any time-out could notice.
constexpr uint64_t largestShort = 4 * MiB;
constexpr uint64_t launchLatencyNs = 2000;

/// Virtual time for the device to move `size` bytes to or from memory on `owner`, or in the host if that is null.
uint64_t transferNs(const Machine& machine, const Device& device, const Card* owner, uint64_t size) {
  uint64_t bandwidth = device.properties().hostBandwidth, latencyNs = launchLatencyNs;
  if (owner == &device.card) {
    bandwidth = device.properties().memoryBandwidth;
  } else if (const topology::Link* link = owner ? machine.links.route(from(device.card).to(*owner)).link : nullptr) {
    bandwidth = link->bandwidth;
    latencyNs = link->latencyNs;
  }
  return latencyNs +
         static_cast<uint64_t>(static_cast<double>(size) * 1e9 / static_cast<double>(std::max<uint64_t>(bandwidth, 1)));
}

/// An operation that writes `size` bytes, and needs no lock to do it.
class Transfer : public Operation {
public:
  void run(Machine& machine, Command& command) const final {
    if (size_ <= largestUnderLock)
      return write(command);
    const Machine::Unlocked unlocked(machine);
    write(command);
  }

protected:
  Transfer(std::string_view name, uint64_t size) : size_(size) {
    this->name = name;
    isLong = size > largestShort;
    touches.reserve(2);
  }

  Operand resolve(Machine& machine, const CommandList& list, const Context& context, Access touch,
                  std::string_view role) {
    const Operand operand = resolveOperand(machine, context, list.device, std::move(touch), role, touches);
    durationNs = std::max(durationNs, transferNs(machine, list.device, operand.owner, size_));
    corrupted_ |= operand.corrupted;
    return operand;
  }
  std::byte* resolveDestination(Machine& machine, const CommandList& list, Range range) {
    return resolve(machine, list, *list.context, {.mode = Access::Mode::Write, .bounds = range}, "the destination")
        .bytes;
  }

  /// What a corrupting link does: the transfer succeeds, with a bit wrong in every cache line.
  void damage(std::byte* bytes, uint64_t size) const {
    for (uint64_t i = 0; corrupted_ && i < size; i += 64)
      bytes[i] ^= std::byte{0x10};
  }

  virtual void write(const Command& command) const = 0;

  uint64_t size_;

private:
  bool corrupted_ = false;
};

class Copy : public Transfer {
public:
  Copy(Machine& machine, const CommandList& list, Layout destination, Layout source, Extent extent,
       const Context& sourceContext)
      : Transfer("copy", extent.width * extent.height * extent.depth), extent_(extent), to_(destination),
        from_(source) {
    destination_ = resolveSide(machine, list, *list.context, destination, Access::Mode::Write, "the destination");
    source_ = resolveSide(machine, list, sourceContext, source, Access::Mode::Read, "the source");
  }

private:
  std::byte* resolveSide(Machine& machine, const CommandList& list, const Context& context, Layout layout,
                         Access::Mode mode, std::string_view role) {
    const __uint128_t span = __uint128_t{layout.slicePitch} * (extent_.depth - 1) +
                             __uint128_t{layout.rowPitch} * (extent_.height - 1) + extent_.width;
    const Range bounds = rangeAt(layout.first, static_cast<uint64_t>(std::min<__uint128_t>(span, UINT64_MAX)));
    const size_t firstTouch = touches.size();
    std::byte* bytes = resolve(machine, list, context, {.mode = mode, .bounds = bounds}, role).bytes;
    if (bounds.size() > size_) {
      auto rows = std::make_shared<std::vector<Range>>();
      forEachRow([&](uint64_t row, uint64_t slice) {
        const uintptr_t begin = bounds.begin + slice * layout.slicePitch + row * layout.rowPitch;
        rows->push_back({begin, begin + extent_.width});
      });
      std::ranges::sort(*rows, {}, &Range::begin);
      for (size_t i = firstTouch; i < touches.size(); ++i)
        touches[i].pieces = rows;
    }
    return bytes;
  }

  template <class Visit>
  void forEachRow(Visit visit) const {
    for (uint64_t slice = 0; slice < extent_.depth; ++slice)
      for (uint64_t row = 0; row < extent_.height; ++row)
        visit(row, slice);
  }

  void write(const Command&) const override {
    forEachRow([&](uint64_t row, uint64_t slice) {
      std::byte* to = destination_ + slice * to_.slicePitch + row * to_.rowPitch;
      std::memmove(to, source_ + slice * from_.slicePitch + row * from_.rowPitch, extent_.width);
      damage(to, extent_.width);
    });
  }

  Extent extent_;
  Layout to_, from_;
  std::byte* destination_;
  const std::byte* source_;
};

class Fill : public Transfer {
public:
  Fill(Machine& machine, const CommandList& list, Range range, std::span<const std::byte> pattern)
      : Transfer("fill", range.size()), pattern_(pattern.begin(), pattern.end()),
        destination_(resolveDestination(machine, list, range)) {}

private:
  void write(const Command&) const override {
    if (pattern_.size() == 1) {
      std::memset(destination_, static_cast<int>(pattern_[0]), size_);
    } else {
      // Repeats a block that doubles until it is as large as stays in the cache.
      uint64_t filled = std::min<uint64_t>(pattern_.size(), size_);
      std::memcpy(destination_, pattern_.data(), filled);
      for (uint64_t block = filled; filled < size_; block = block < largestUnderLock ? filled : block) {
        const uint64_t length = std::min(block, size_ - filled);
        std::memcpy(destination_ + filled, destination_, length);
        filled += length;
      }
    }
    damage(destination_, size_);
  }

  std::vector<std::byte> pattern_;
  std::byte* destination_;
};

class TimestampWrite : public Transfer {
public:
  TimestampWrite(Machine& machine, const CommandList& list, const uint64_t* destination)
      : Transfer("timestamp", sizeof(uint64_t)),
        destination_(resolveDestination(machine, list, rangeAt(destination, size_))) {}

private:
  void write(const Command& command) const override {
    const uint64_t ticks = ticksOf(command.stream->device, command.startNs, timestampBits);
    std::memcpy(destination_, &ticks, sizeof ticks);
  }

  std::byte* destination_;
};

class TimestampQuery : public Transfer {
public:
  /// Its size is that of one result, which keeps it under the lock that guards the signals.
  TimestampQuery(Machine& machine, const CommandList& list, void* destination,
                 std::span<const std::pair<Event*, size_t>> events)
      : Transfer("timestamp query", sizeof(ze_kernel_timestamp_result_t)) {
    for (const auto& [event, offset] : events)
      results_.emplace_back(
          event->signal,
          resolveDestination(machine, list, rangeAt(static_cast<std::byte*>(destination) + offset, size_)));
  }

private:
  void write(const Command& command) const override {
    for (const auto& [signal, destination] : results_) {
      const ze_kernel_timestamp_result_t result = timestampsOf(*signal, command.stream->device);
      std::memcpy(destination, &result, sizeof result);
    }
  }

  std::vector<std::pair<std::shared_ptr<Signal>, std::byte*>> results_;
};

} // namespace

std::shared_ptr<Operation> makeCopy(Machine& machine, const CommandList& list, Layout destination, Layout source,
                                    Extent extent, const Context& sourceContext) {
  if (extent.width == 0 || extent.height == 0 || extent.depth == 0)
    return nullptr;
  return std::make_shared<Copy>(machine, list, destination, source, extent, sourceContext);
}

std::shared_ptr<Operation> makeFill(Machine& machine, const CommandList& list, void* destination, uint64_t size,
                                    std::span<const std::byte> pattern) {
  return size == 0 ? nullptr : std::make_shared<Fill>(machine, list, rangeAt(destination, size), pattern);
}

std::shared_ptr<Operation> makeTimestampWrite(Machine& machine, const CommandList& list, uint64_t* destination) {
  return std::make_shared<TimestampWrite>(machine, list, destination);
}

std::shared_ptr<Operation> makeTimestampQuery(Machine& machine, const CommandList& list, void* destination,
                                              std::span<const std::pair<Event*, size_t>> events) {
  return std::make_shared<TimestampQuery>(machine, list, destination, events);
}

} // namespace zesim::model
