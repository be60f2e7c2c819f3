#include "mockdriver/check/races.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::check {
namespace {

using namespace model;
using Mode = Access::Mode;

/// Past this many open accesses to one allocation the oldest are forgotten, which can only hide a race.
constexpr size_t maxAccesses = 512;

bool writes(Mode mode) {
  return mode == Mode::Write || mode == Mode::AtomicWrite;
}

bool isAtomic(Mode mode) {
  return mode == Mode::AtomicRead || mode == Mode::AtomicWrite;
}

bool conflict(Mode a, Mode b) {
  return (writes(a) || writes(b)) && !(isAtomic(a) && isAtomic(b));
}

/// The first address that two sets of ascending ranges share within `bounds`.
std::optional<uintptr_t> firstOverlap(std::span<const Range> a, std::span<const Range> b, Range bounds) {
  auto left = std::ranges::upper_bound(a, bounds.begin, {}, &Range::end);
  auto right = std::ranges::upper_bound(b, bounds.begin, {}, &Range::end);
  while (left != a.end() && right != b.end() && std::max(left->begin, right->begin) < bounds.end) {
    if (left->overlaps(*right))
      return std::max({left->begin, right->begin, bounds.begin});
    ++(left->end <= right->end ? left : right);
  }
  return std::nullopt;
}

std::string_view verb(Mode mode) {
  return !writes(mode) ? "reads" : isAtomic(mode) ? "atomically updates" : "writes";
}

} // namespace

void Races::finished(const Command& command) {
  if (!command.step.operation || command.order.lost)
    return;
  for (const auto* touches : {&command.step.operation->touches, &command.footprint})
    for (const Access& touch : *touches)
      if (touch.mode != Mode::Argument)
        check(command, touch);
}

void Races::check(const Command& command, const Access& touch) {
  const Record access{touch.mode, touch.bounds,      touch.pieces,           command.place,
                      command.id, command.step.site, &command.stream->device};
  const auto rangesOf = [](const Record& of) { return of.pieces ? *of.pieces : std::span<const Range>(&of.bounds, 1); };
  const PendingWork& graph = machine_.scheduler.graph;

  std::vector<Record>& known = accesses_[touch.allocation ? touch.allocation->serial : 0];
  std::erase_if(known, [&](const Record& earlier) {
    if (graph.isSettled(earlier.place))
      return true;
    if (earlier.command == command.id || !earlier.bounds.overlaps(access.bounds))
      return false;
    if (command.order.includes(earlier.place)) // whatever races with it and is still to come races with this one too
      return !access.pieces && access.bounds.covers(earlier.bounds) &&
             (access.mode == Mode::Write || access.mode == earlier.mode);
    if (!conflict(earlier.mode, access.mode))
      return false;
    const Range both{std::max(earlier.bounds.begin, access.bounds.begin),
                     std::min(earlier.bounds.end, access.bounds.end)};
    if (const std::optional<uintptr_t> address = firstOverlap(rangesOf(earlier), rangesOf(access), both))
      report(earlier, access, touch.allocation.get(), *address);
    return false;
  });
  if (known.size() == maxAccesses)
    known.erase(known.begin(), known.begin() + maxAccesses / 4);
  known.push_back(access);
}

void Races::report(const Record& earlier, const Record& later, const Allocation* allocation, uintptr_t address) {
  // The order of submission, not of running, so that every schedule words the finding alike.
  const auto& [first, second] = earlier.command < later.command ? std::tie(earlier, later) : std::tie(later, earlier);
  reporter_.report(
      {.rule = Rule::Race,
       .message = fmt::format("{} {} bytes of {} that another command on {} {}, and nothing orders the two",
                              second.device->name(), verb(second.mode), allocation ? allocation->name() : "host memory",
                              first.device->name(), verb(first.mode)),
       .memory = allocation,
       .notes = {{"bytes", allocation ? fmt::format("from offset {}", address - allocation->range.begin)
                                      : fmt::format("from {:#x}", address)}},
       .sites = {{"other", first.site}},
       .hint = first.place.stream == second.place.stream
                   ? "a list orders its commands only if it is in-order, or with a barrier or an event"
                   : "make one wait for an event that the other signals; a barrier covers only its own list",
       .at = second.site});
}

} // namespace zesim::check
