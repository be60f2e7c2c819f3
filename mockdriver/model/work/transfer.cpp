#include "mockdriver/model/work/transfer.h"

#include "mockdriver/base/definedness.h"
#include "mockdriver/model/memory/ipc.h"
#include "support/text.h"

#include <fmt/core.h>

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
uint64_t transferNs(const Core& core, const Device& device, const Card* owner, uint64_t size) {
  uint64_t bandwidth = device.properties().hostBandwidth, latencyNs = launchLatencyNs;
  if (owner == &device.card) {
    bandwidth = device.properties().memoryBandwidth;
  } else if (const topology::Link* link = owner ? core.links.route(from(device.card).to(*owner)).link : nullptr) {
    bandwidth = link->bandwidth;
    latencyNs = link->latencyNs;
  }
  return latencyNs +
         static_cast<uint64_t>(static_cast<double>(size) * 1e9 / static_cast<double>(std::max<uint64_t>(bandwidth, 1)));
}

/// What a corrupting link does: the transfer succeeds, with a bit wrong in every cache line.
void damage(std::byte* bytes, uint64_t size) {
  for (uint64_t i = 0; i < size; i += 64)
    bytes[i] ^= std::byte{0x10};
}

/// Only a copy pins malloc memory for the device.
void requireSharedSystemMemory(const CommandList& list, std::string_view command) {
  if (!list.device.properties().sharedSystemMemory)
    list.memory.core.refuse(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        {.rule = Rule::InvalidArgument,
         .message = fmt::format("a {} names memory that is not from the driver, and {} has no shared system memory",
                                command, list.device.name()),
         .hint = "allocate it with zeMemAllocHost or zeMemAllocShared"});
}

base::Definedness* definednessOf(const Operand& operand) {
  return operand.holder && operand.holder->storage ? operand.holder->storage->definedness.get() : nullptr;
}

/// An operation that writes `size` bytes, and needs no lock to do it.
class Transfer : public Operation {
public:
  void run(Command& command) const final {
    for (const Access& access : command.accesses)
      if (access.view)
        checkOwnerKeeps(core_, *access.view, command.id, name, command.recorded.site);
    check(command);
    if (core_.options.strict)
      passDefinedness(command);
    const Card& card = command.stream->device.card;
    const bool corrupts = std::ranges::any_of(command.accesses, [&](const Access& access) {
      return access.view && access.view->isRemoteFrom(card) &&
             core_.links.route(from(card).to(*access.view->owner())).corrupts;
    });
    runningTransfer = &command;
    if (size_ <= largestUnderLock)
      write(command, corrupts);
    else
      core_.lock.without([&] { write(command, corrupts); });
    runningTransfer = nullptr;
  }

  uint64_t durationNs(const Command& command) const final {
    uint64_t longest = 0;
    for (const Access& access : command.accesses)
      longest = std::max(
          longest, transferNs(core_, command.stream->device, access.view ? access.view->owner() : nullptr, size_));
    return longest;
  }

protected:
  Transfer(const CommandList& list, std::string_view name, uint64_t size) : size_(size), core_(list.memory.core) {
    this->name = name;
    isLong = size > largestShort;
    operands.reserve(2);
  }

  /// Returns where the first byte is.
  std::byte* addOperand(const CommandList& list, const Context& context, AccessMode mode, Range bounds,
                        const std::function<Pieces()>& listPieces = nullptr) {
    const std::string_view role = mode == AccessMode::Read ? "the source" : "the destination";
    return operands.emplace_back(makeOperand(list.memory, context, list.device, mode, bounds, role, listPieces))
        .first();
  }
  std::byte* addDestination(const CommandList& list, Range bounds) {
    return addOperand(list, *list.context, AccessMode::Write, bounds);
  }

  /// For what shows only once the addresses have been resolved. Runs under the lock.
  virtual void check(const Command&) const {}
  /// Likewise, before the bytes are written.
  virtual void passDefinedness(const Command&) const {
    for (const Operand& destination : operands)
      if (base::Definedness* definedness = definednessOf(destination))
        definedness->define(destination.first(), destination.bounds.size());
  }
  /// `corrupts`: the bytes cross a link that damages them.
  virtual void write(const Command& command, bool corrupts) const = 0;

  uint64_t size_;
  Core& core_;
};

class Copy : public Transfer {
public:
  Copy(const CommandList& list, Layout destination, Layout source, Extent extent, const Context& sourceContext)
      : Transfer(list, "copy", extent.width * extent.height * extent.depth), extent_(extent), to_(destination),
        from_(source), memory_(list.memory) {
    destination_ = addSide(list, *list.context, destination, AccessMode::Write);
    source_ = addSide(list, sourceContext, source, AccessMode::Read);
  }

private:
  std::byte* addSide(const CommandList& list, const Context& context, Layout layout, AccessMode mode) {
    const __uint128_t span = __uint128_t{layout.slicePitch} * (extent_.depth - 1) +
                             __uint128_t{layout.rowPitch} * (extent_.height - 1) + extent_.width;
    const Range bounds = rangeAt(layout.first, static_cast<uint64_t>(std::min<__uint128_t>(span, UINT64_MAX)));
    if (bounds.size() <= size_)
      return addOperand(list, context, mode, bounds);
    return addOperand(list, context, mode, bounds, [&] {
      auto rows = std::make_shared<std::vector<Range>>();
      forEachRow([&](uint64_t row, uint64_t slice) {
        const uintptr_t begin = bounds.begin + slice * layout.slicePitch + row * layout.rowPitch;
        rows->push_back({begin, begin + extent_.width});
      });
      std::ranges::sort(*rows, {}, &Range::begin);
      return rows;
    });
  }

  template <class Visit>
  void forEachRow(Visit visit) const {
    for (uint64_t slice = 0; slice < extent_.depth; ++slice)
      for (uint64_t row = 0; row < extent_.height; ++row)
        visit(row, slice);
  }

  /// A copy of bytes onto themselves is harmless.
  void check(const Command& command) const override {
    const bool sameShape = (extent_.height == 1 || to_.rowPitch == from_.rowPitch) &&
                           (extent_.depth == 1 || to_.slicePitch == from_.slicePitch);
    const uintptr_t to = operands[0].bounds.begin, from = operands[1].bounds.begin;
    for (const Access& written : command.accesses)
      for (const Access& read : command.accesses)
        if (writes(written.mode) && !writes(read.mode) && written.bytes.overlaps(read.bytes) &&
            !(sameShape && written.offsetOf(to) == read.offsetOf(from)) &&
            firstOverlap(read.touched(), written.touched()))
          return core_.report({.rule = Rule::InvalidArgument,
                               .message = "the source and the destination of a copy overlap",
                               .memory = written.view,
                               .hint = "a device copies in parallel, unlike memmove; go through a second buffer",
                               .at = command.recorded.site});
  }

  void passDefinedness(const Command& command) const override {
    base::Definedness *target = definednessOf(operands[0]), *source = definednessOf(operands[1]);
    if ((!target && !source) || destination_ == source_)
      return;
    const bool reachesHost =
        !operands[0].holder || viewAt(*operands[0].holder, operands[0].bounds.begin).hostCanAccess();
    std::optional<Misuse> first;
    forEachRow([&](uint64_t row, uint64_t slice) {
      const std::byte* to = destination_ + slice * to_.slicePitch + row * to_.rowPitch;
      const uint64_t start = slice * from_.slicePitch + row * from_.rowPitch;
      const auto pass = [&](uint64_t offset, uint64_t bytes, const uint8_t* undefined, base::Origin origin) {
        if (target) {
          target->undefine(to + offset, bytes, undefined, origin);
        } else if (reachesHost && origin.isComputed() && !first) {
          const Allocation& holder = *operands[1].holder;
          first = uninitialized(memory_, "a copy gives the host", origin);
          first->notes.push_back(
              {"bytes", fmt::format("from offset {} of {}", source_ + start + offset - holder.backing, holder.name())});
          first->at = command.recorded.site;
        }
      };
      if (target)
        target->define(to, extent_.width);
      if (source)
        source->forEachUndefined(source_ + start, extent_.width, pass);
    });
    if (first)
      core_.report(*first);
  }

  void write(const Command&, bool corrupts) const override {
    forEachRow([&](uint64_t row, uint64_t slice) {
      std::byte* to = destination_ + slice * to_.slicePitch + row * to_.rowPitch;
      std::memmove(to, source_ + slice * from_.slicePitch + row * from_.rowPitch, extent_.width);
      if (corrupts)
        damage(to, extent_.width);
    });
  }

  Extent extent_;
  Layout to_, from_;
  const Memory& memory_;
  std::byte* destination_;
  const std::byte* source_;
};

class Fill : public Transfer {
public:
  Fill(const CommandList& list, Range range, std::span<const std::byte> pattern)
      : Transfer(list, "fill", range.size()), pattern_(pattern.begin(), pattern.end()),
        destination_(addDestination(list, range)) {
    if (!operands[0].holder && !list.memory.isImportedHostRange(range))
      requireSharedSystemMemory(list, "fill");
  }

private:
  void write(const Command&, bool corrupts) const override {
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
    if (corrupts)
      damage(destination_, size_);
  }

  std::vector<std::byte> pattern_;
  std::byte* destination_;
};

class TimestampWrite : public Transfer {
public:
  TimestampWrite(const CommandList& list, const uint64_t* destination)
      : Transfer(list, "timestamp", sizeof(uint64_t)), destination_(addDestination(list, rangeAt(destination, size_))) {
  }

private:
  void write(const Command& command, bool) const override {
    const Device& device = command.stream->device;
    const uint64_t ticks = ticksOf(device, command.startNs, device.properties().timestampBits);
    std::memcpy(destination_, &ticks, sizeof ticks);
  }

  std::byte* destination_;
};

class TimestampQuery : public Transfer {
public:
  /// Its size is that of one result, which keeps it under the lock that guards the signals.
  TimestampQuery(const CommandList& list, void* destination, std::span<const std::pair<Event*, size_t>> events)
      : Transfer(list, "timestamp query", sizeof(ze_kernel_timestamp_result_t)) {
    for (const auto& [event, offset] : events) {
      events_.push_back(event->shared_from_this());
      results_.emplace_back(event->signal,
                            addDestination(list, rangeAt(static_cast<std::byte*>(destination) + offset, size_)));
    }
  }

  std::span<const std::shared_ptr<Object>> objects() const override { return events_; }

  std::shared_ptr<const Operation> rebound(const SignalOf& signalOf) const {
    const auto copy = std::make_shared<TimestampQuery>(*this);
    for (size_t index = 0; index < events_.size(); ++index)
      if (std::shared_ptr<Signal> signal = signalOf(event(index)))
        copy->results_[index].first = std::move(signal);
    return copy;
  }

private:
  Event& event(size_t index) const { return static_cast<Event&>(*events_[index]); }

  void write(const Command&, bool) const override {
    for (size_t index = 0; index < events_.size(); ++index) {
      const auto& [signal, destination] = results_[index];
      const ze_kernel_timestamp_result_t result = timestampsOf(event(index), *signal);
      std::memcpy(destination, &result, sizeof result);
    }
  }

  std::vector<std::shared_ptr<Object>> events_;
  std::vector<std::pair<std::shared_ptr<Signal>, std::byte*>> results_;
};

} // namespace

std::shared_ptr<Operation> makeCopy(const CommandList& list, Layout destination, Layout source, Extent extent,
                                    const Context& sourceContext) {
  if (extent.width == 0 || extent.height == 0 || extent.depth == 0)
    return nullptr;
  return std::make_shared<Copy>(list, destination, source, extent, sourceContext);
}

std::shared_ptr<Operation> makeFill(const CommandList& list, void* destination, uint64_t size,
                                    std::span<const std::byte> pattern) {
  return size == 0 ? nullptr : std::make_shared<Fill>(list, rangeAt(destination, size), pattern);
}

void checkPrefetch(const CommandList& list, const void* pointer) {
  Memory& memory = list.memory;
  if (!memory.addresses.isOurs(reinterpret_cast<uintptr_t>(pointer)))
    return requireSharedSystemMemory(list, "prefetch");
  if (!checkContext(memory.core, requireAllocation(memory, rangeAt(pointer, 1), "the prefetched memory"),
                    *list.context))
    throw Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT};
}

std::shared_ptr<Operation> makeTimestampWrite(const CommandList& list, uint64_t* destination) {
  return std::make_shared<TimestampWrite>(list, destination);
}

std::shared_ptr<Operation> makeTimestampQuery(const CommandList& list, void* destination,
                                              std::span<const std::pair<Event*, size_t>> events) {
  return std::make_shared<TimestampQuery>(list, destination, events);
}

void rebindTimestampQuery(RecordedCommand& command, const SignalOf& signalOf) {
  if (const auto* query = dynamic_cast<const TimestampQuery*>(command.operation.get()))
    command.operation = query->rebound(signalOf);
}

} // namespace zesim::model
