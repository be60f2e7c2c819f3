#include "mockdriver/check/host_races.h"

#include "mockdriver/check/races.h"
#include "mockdriver/host/page_guards.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::check {
namespace {

using namespace model;
using host::pageSize;

/// A thread cannot take a fault on its own stack. No stack is likely to reach further than this above a frame.
constexpr uint64_t largestStack = 64 * MiB;

bool canBeGuarded(const Allocation* view) {
  return view && !view->freed && &view->origin == &origins::allocated && view->hostCanAccess() && !view->storage->file;
}

Range pagesAround(Range range) {
  return {range.begin / pageSize * pageSize, base::roundUp(range.end, pageSize)};
}

/// Empty if there are none. Pages of malloc memory must lie within the destination, since its neighbours are anybody's.
Range pagesToGuard(const Access& access) {
  if (access.mode != AccessMode::Write)
    return {};
  if (access.view)
    return canBeGuarded(access.view) ? pagesAround(access.bounds) : Range{};
  const Range inner{base::roundUp(access.bounds.begin, pageSize), access.bounds.end / pageSize * pageSize};
  const bool mayBeStack = access.bounds.begin - reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < largestStack;
  return inner.begin < inner.end && !access.pieces && !mayBeStack ? inner : Range{};
}

bool conflicts(const host::GuardedAccess& byHost, const Access& access) {
  const Range byte{byHost.address, byHost.address + 1};
  return access.mode != AccessMode::Argument && access.bounds.overlaps(byte) &&
         (writes(access.mode) || (byHost.isWrite && access.mode == AccessMode::Read)) &&
         (!access.pieces || !piecesIn(byte, access.pieces).empty());
}

} // namespace

HostRaces::~HostRaces() {
  for (const auto& entry : guarded_)
    std::ranges::for_each(entry.second, host::liftGuards);
}

void HostRaces::forked() {
  host::forgetGuards();
  guarded_.clear();
}

void HostRaces::submitted(const Command& command) {
  const Operation* operation = command.recorded.operation.get();
  if (!machine_.options.strict || !operation || command.stream->synchronous)
    return;
  const auto guard = [&](Range pages, Permission allowed) {
    host::guardPages(pages, allowed);
    guarded_[command.id].push_back(pages);
  };
  for (const Access& access : command.accesses)
    if (const Range pages = pagesToGuard(access); pages.size() != 0)
      guard(pages, Permission::None);
  for (const auto& [pointer, mode] : operation->followedPointers)
    if (const Allocation* allocation = machine_.memory.near(pointer); canBeGuarded(allocation))
      guard(pagesAround(allocation->range), writes(mode) ? Permission::None : Permission::Read);
}

void HostRaces::starting(const Command& command) {
  if (!machine_.options.strict)
    return;
  if (const auto own = guarded_.extract(command.id))
    std::ranges::for_each(own.mapped(), host::liftGuards);
  for (const Access& access : command.accesses)
    host::liftGuards(access.bounds);
}

void HostRaces::finished(const Command& command) {
  if (!machine_.options.strict || !command.recorded.operation)
    return;
  starting(command); // lost work never starts
  if (command.clock.lost || command.mayHaveHeardFromHost)
    return;
  const bool ranUnasked =
      machine_.options.grace.count() != 0 && Clock::now() - command.submittedAt >= machine_.options.grace;
  // A signal or submission that the command waited for may have followed the access.
  const Clock::time_point letGo{std::chrono::nanoseconds(command.clock.letGoAt)};
  for (const host::GuardedAccess& byHost : host::guardedAccessesSince(letGo)) {
    const auto access =
        std::ranges::find_if(command.accesses, [&](const Access& one) { return conflicts(byHost, one); });
    const bool polls = !byHost.isWrite && (byHost.isRepeated || (byHost.wasLastSeen && ranUnasked));
    if (access == command.accesses.end() || polls)
      continue;
    Misuse misuse{.rule = Rule::Race,
                  .message =
                      fmt::format("the host {} bytes of {} that a pending {} {}", byHost.isWrite ? "writes" : "reads",
                                  access->view ? access->view->name() : "host memory", command.recorded.name(),
                                  verbFor(access->mode)),
                  .memory = access->view,
                  .pending = &command,
                  .hint = "wait for the work first"};
    if (access->view)
      misuse.notes = {{"access", fmt::format("at offset {}", byHost.address - access->view->range.begin)}};
    return reporter_.report(misuse, host::locate({{byHost.frames.begin(), std::ranges::find(byHost.frames, 0)}}));
  }
}

} // namespace zesim::check
