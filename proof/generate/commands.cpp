// Steps that make memory and queues, and use them.

#include "proof/generate/cases.h"
#include "proof/generate/draft.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <utility>

namespace zesim::proof {
namespace {

using Entry = Scope::Entry;
using Kind = Scope::Kind;

/// The simulator follows each byte that a kernel touches.
constexpr uint64_t mostGeneratedLaunchBytes = 64;

const Entry& allocate(Draft& draft, const std::string& context, const Device& device, uint64_t size) {
  Dice& dice = draft.dice;
  const MemoryKind kind =
      dice.percent(85) ? MemoryKind::Device : dice.pick(std::array{MemoryKind::Host, MemoryKind::Shared});
  // The host has to provide these, however little of them is touched.
  size = kind == MemoryKind::Device ? size : std::min(size, 2 * largeBytes);
  const bool async = draft.profile.promises && kind == MemoryKind::Device && dice.percent(20);
  return *draft.add(
      Allocate{draft.newName('a'), context, kind == MemoryKind::Host ? Device{} : device, size, kind, async});
}

const Entry& createQueue(Draft& draft, const std::string& context, const Device& device, bool inOrder) {
  return *draft.add(CreateQueue{draft.newName('q'), context, device, inOrder});
}

/// Mostly a device that owns one of the ends.
Device deviceFor(const Draft& draft, const Entry& from, const Entry& to) {
  const std::vector<Device>& owner = (draft.dice.percent(50) ? from : to).devices;
  return !owner.empty() && draft.dice.percent(65) ? owner.front() : draft.memberOf(to.context);
}

uint64_t pitchFor(Dice& dice, uint64_t width, uint64_t room, uint64_t multiple = 1) {
  return dice.percent(25) ? width : dice.between(width / multiple, room / multiple) * multiple;
}

Copy copyOf(Dice& dice, const Entry& from, const Entry& to, const Submission& on) {
  const uint64_t most = std::min({from.size, to.size, mostMovedBytes});
  Copy copy{from.name, to.name, on, dice.percent(50) ? most : dice.between<uint64_t>(1, most)};
  if (most >= 2 && dice.percent(25)) {
    copy.rows = dice.between<uint64_t>(2, std::min<uint64_t>(most, 9));
    copy.size = dice.between<uint64_t>(1, most / copy.rows);
    copy.fromPitch = pitchFor(dice, copy.size, most / copy.rows);
    copy.toPitch = pitchFor(dice, copy.size, most / copy.rows);
  }
  return copy;
}

Fill fillOf(const Draft& draft, const Entry& to, const Submission& on) {
  Dice& dice = draft.dice;
  const uint64_t most = std::min(to.size, mostMovedBytes);
  Fill fill{.to = to.name, .on = on};
  fill.rows = most >= 2 && dice.percent(25) ? dice.between<uint64_t>(2, std::min<uint64_t>(most, 9)) : 1;
  const uint64_t room = most / fill.rows;
  fill.pattern = dice.pick(std::array<uint64_t, 10>{1, 1, 2, 4, 4, 8, 16, 256, 3, 12});
  const bool needsPowerOfTwo = fill.rows > 1 || draft.profile.release == "2024.2";
  if (fill.pattern > room || (needsPowerOfTwo && !std::has_single_bit(fill.pattern)))
    fill.pattern = 1;
  fill.size = (dice.percent(50) ? room / fill.pattern : dice.between<uint64_t>(1, room / fill.pattern)) * fill.pattern;
  fill.pitch = fill.rows > 1 ? pitchFor(dice, fill.size, room, fill.pattern) : 0;
  return fill;
}

/// A copy or a launch.
Operation transferOf(const Draft& draft, const Entry& from, const Entry& to, const Submission& on,
                     unsigned launchPercent) {
  Dice& dice = draft.dice;
  if (!dice.percent(launchPercent))
    return copyOf(dice, from, to, on);
  return Launch{from.name, to.name, on,
                dice.between<uint64_t>(1, std::min({from.size, to.size, mostGeneratedLaunchBytes})), dice.percent(50)};
}

Operation perhapsInGraph(const Draft& draft, Operation command) {
  submissionOf(command)->graph = draft.profile.promises && targetOf(command).region.rows == 1 && draft.dice.percent(25);
  return command;
}

Submission onQueue(const Entry& queue) {
  return {.device = queue.devices.front(), .queue = queue.name};
}

/// Fills `ends[0]`, and passes its bytes from each end to the next.
void pipeline(Draft& draft, const std::vector<const Entry*>& ends, const std::function<Device(size_t)>& deviceAt) {
  enum class Order { Events, OneQueue, Barriers };
  Dice& dice = draft.dice;
  const std::string& context = ends.front()->context;
  const Order order = draft.amongThreads || dice.percent(50) ? Order::Events
                      : dice.percent(25)                     ? Order::OneQueue
                                                             : Order::Barriers;
  const Entry* shared =
      order == Order::Events ? nullptr : &createQueue(draft, context, deviceAt(0), order == Order::OneQueue);
  std::vector<std::string> after;
  for (size_t stage = 0; stage < ends.size(); ++stage) {
    Submission on{deviceAt(stage)};
    if (shared)
      on = onQueue(*shared);
    else if (!draft.amongThreads && dice.percent(25))
      on = onQueue(createQueue(draft, context, on.device, dice.percent(30)));

    if (stage > 0 && (order == Order::Barriers || (!on.queue.empty() && dice.percent(25))))
      draft.add(Barrier{{on.device, false, on.queue, std::exchange(after, {})}});
    on.after = std::exchange(after, {});
    on.wait = stage + 1 == ends.size() && dice.percent(60);
    if (stage + 1 < ends.size() && (order == Order::Events || (order == Order::Barriers && dice.percent(30))))
      after = {on.event = draft.newName('e')};
    draft.add(perhapsInGraph(draft, stage == 0 ? fillOf(draft, *ends[0], on)
                                               : transferOf(draft, *ends[stage - 1], *ends[stage], on, 15)));
    if (!on.after.empty() && dice.percent(50))
      draft.add(Free{on.after.front()});
  }
}

} // namespace

void addAllocation(Draft& draft) {
  Dice& dice = draft.dice;
  const std::string& context = draft.any(Kind::Context)->name;
  const uint64_t size = dice.percent(20)   ? dice.between(largeBytes, 64 * MiB)
                        : dice.percent(80) ? dice.between<uint64_t>(1, 4 * KiB)
                                           : dice.between<uint64_t>(1, largeBytes - 1);
  allocate(draft, context, draft.memberOf(context), size);
}

void addQueue(Draft& draft) {
  const std::string& context = draft.any(Kind::Context)->name;
  const Device device = draft.memberOf(context);
  createQueue(draft, context, device, draft.dice.percent(35));
}

void addCommand(Draft& draft) {
  Dice& dice = draft.dice;
  const Entry* to = draft.any(Kind::Allocation);
  if (!to)
    return;
  const Entry& from = *draft.any(Kind::Allocation, to->context);
  const Entry* queue = dice.percent(50) ? draft.any(Kind::Queue, to->context) : nullptr;
  Submission on = queue ? onQueue(*queue) : Submission{deviceFor(draft, from, *to)};
  for (const Entry* event = nullptr; dice.percent(40) && (event = draft.any(Kind::Event, to->context));)
    if (std::ranges::count(on.after, event->name) == 0)
      on.after.push_back(event->name);
  on.wait = dice.percent(45);
  on.event = dice.percent(30) ? draft.newName('e') : "";
  if (queue && dice.percent(25))
    draft.add(Barrier{on});
  else if (&from == to || dice.percent(25))
    draft.add(perhapsInGraph(draft, fillOf(draft, *to, on)));
  else
    draft.add(perhapsInGraph(draft, transferOf(draft, from, *to, on, 35)));
}

void addPipeline(Draft& draft) {
  Dice& dice = draft.dice;
  const std::string& context = draft.any(Kind::Context)->name;
  if (dice.percent(45)) {
    // Through host memory, so that only the event has to pass from one device to the other.
    std::array devices = {draft.memberOf(context), draft.memberOf(context)};
    for (int retry = 0; retry < 4 && draft.areLinked(devices[0], devices[1]); ++retry)
      devices[1] = draft.memberOf(context);
    const Entry* host = draft.add(Allocate{draft.newName('a'), context, {}, mostMovedBytes, MemoryKind::Host});
    pipeline(draft, {host, &allocate(draft, context, devices[1], mostMovedBytes)},
             [&](size_t stage) { return devices[stage]; });
    return;
  }
  std::vector<const Entry*> ends(dice.between<size_t>(2, 3));
  for (const Entry*& end : ends) {
    const Entry* existing = draft.any(Kind::Allocation, context);
    if (existing && std::ranges::count(ends, existing) == 0 && dice.percent(60)) {
      end = existing;
    } else {
      const Device device = draft.memberOf(context);
      end = &allocate(draft, context, device, dice.between<uint64_t>(1, 4 * KiB));
    }
  }
  pipeline(draft, ends, [&](size_t stage) { return deviceFor(draft, *ends[stage > 0 ? stage - 1 : 0], *ends[stage]); });
}

void addBufferUse(Draft& draft) {
  Dice& dice = draft.dice;
  const Entry* buffer = draft.any(Kind::Buffer);
  if (!buffer || dice.percent(12)) {
    const std::string& context = draft.any(Kind::Context)->name;
    buffer = draft.add(CreateBuffer{draft.newName('b'), context, dice.between<uint64_t>(1, mostMovedBytes)});
    // Where v2 puts a buffer that is first used through a map depends on addresses, so a fault there would not replay.
    const std::vector<Device>& members = draft.scope.at(context).devices;
    const auto linkedToAll = [&](const Device& a) {
      return std::ranges::all_of(members, [&](const Device& b) { return draft.areLinked(a, b); });
    };
    if (dice.percent(60) || !(draft.profile.promises || std::ranges::all_of(members, linkedToAll)))
      draft.add(Write{{{buffer->name, draft.memberOf(context)}, 0, buffer->size}});
  }
  BufferPart part{{buffer->name, draft.memberOf(buffer->context)}, 0, buffer->size};
  if (dice.percent(70)) {
    part.offset = dice.below(buffer->size);
    part.size = dice.between<uint64_t>(1, buffer->size - part.offset);
  }
  const BufferUse use = part;
  draft.add(
      dice.pick(std::array<Operation, 5>{Move{use}, Move{use}, Read{use}, Write{part}, Map{part, dice.percent(50)}}));
}

void addThreads(Draft& draft) {
  Dice& dice = draft.dice;
  const Entry& context = *draft.any(Kind::Context);
  std::array devices = {dice.pick(context.devices), dice.pick(context.devices)};
  // What another adapter does without a link shows with one thread, and would hide what it does with several.
  if (!draft.profile.promises && !draft.areLinked(devices[0], devices[1]))
    devices[1] = devices[0];

  Draft thread{dice, draft.machine, draft.profile, draft.devices, draft.scope.sharedWithThreads(), true, draft.names};
  std::vector<const Entry*> ends;
  ends.reserve(devices.size());
  for (const Device& device : devices)
    ends.push_back(&allocate(thread, context.name, device, dice.between<uint64_t>(1, 512)));
  pipeline(thread, ends, [&](size_t stage) { return devices[stage]; });
  if (draft.profile.promises && dice.percent(30))
    thread.add(Query{{devices[0], devices[1]}});
  if (draft.profile.promises && dice.percent(20)) {
    const std::string& buffer = thread.add(CreateBuffer{thread.newName('b'), context.name, 64})->name;
    for (const Device& device : devices)
      thread.add(Move{{buffer, device}});
  }

  draft.names = thread.names;
  const Threads few{dice.between<uint64_t>(2, 3), dice.between<uint64_t>(1, 3), std::move(thread.steps)};
  // zesim's adapter has tests of its own for races, under ThreadSanitizer.
  draft.add(!draft.profile.promises && dice.percent(10) ? crowded(few) : few);
}

} // namespace zesim::proof
