#include "mockdriver/check/rank_races.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace zesim::check {
namespace {

using namespace model;
using node::SharedAccess;

/// Of an access in more pieces than this, an even sample is published. That can only hide a race.
constexpr size_t maxPieces = 16;
/// Past this many, the oldest open accesses count as known. Likewise.
constexpr size_t maxOpen = 256;

bool isShared(const Access& access) {
  return access.mode != AccessMode::Argument && access.bytes.storage && access.bytes.storage->file;
}

} // namespace

node::AccessLog* RankRaces::log() {
  if (!std::exchange(triedLog_, true) && !machine_.ledger.path().empty())
    try {
      log_.emplace(machine_.ledger);
    } catch (const std::system_error& error) {
      machine_.observer->failed(fmt::format("races between processes cannot be checked: {}", error.what()));
    }
  return log_ ? &*log_ : nullptr;
}

void RankRaces::starting(const Command& command) {
  if (command.recorded.operation->isKernel) // it may set a flag that another process's kernel polls
    signal(command);
  else if (command.recorded.operation->isHostFunction) // it may send a message
    markKnown([&](StreamPosition position) { return command.clock.includes(position); });
}

void RankRaces::finished(const Command& command) {
  const bool signals =
      command.syncsThroughMemory || (command.recorded.signal && command.recorded.signal.signal->sharedState);
  // Of two that finish at once, each publishes before it looks, so that at least one sees the other.
  for (const Access& access : command.accesses)
    if (!command.clock.lost && isShared(access) && log()) {
      publish(access.bytes.id(), Races::recordOf(command, access), signals ? node::stampOf() : node::never);
      check(command, access);
    }
  if (signals)
    signal(command);
}

void RankRaces::shared(const Storage& storage, const Races& races) {
  for (const Races::Record& record : races.recordsOf(storage))
    if (!machine_.scheduler.work.hostKnowsOf(record.position) && log())
      publish(storage.id, record, firstSignalAt_);
}

void RankRaces::publish(StorageId storage, const Races::Record& record, node::Stamp signalledAt) {
  SharedAccess access{.storage = storage,
                      .process = machine_.ledger.self(),
                      .mode = static_cast<uint8_t>(record.mode),
                      .knownAt = node::never,
                      .signalledAt = signalledAt,
                      .tenant = tenant_,
                      .function = record.site.function};
  record.device->name().copy(access.device.data(), access.device.size() - 1);
  if (const host::Stack* stack = record.site.stack)
    std::copy_n(stack->frames.begin(), std::min(stack->frames.size(), access.frames.size()), access.frames.begin());

  const std::span<const Range> pieces = piecesIn(record.bounds, record.pieces);
  const size_t count = std::min(pieces.size(), maxPieces);
  for (size_t i = 0; i < count; ++i) {
    const Range& piece = pieces[count == 1 ? 0 : i * (pieces.size() - 1) / (count - 1)];
    access.offsets = piece.within(record.bounds).movedBy(record.offsets.begin - record.bounds.begin);
    open_.push_back({log_->add(access), record.position, signalledAt != node::never});
  }
  for (; open_.size() > maxOpen; open_.pop_front())
    open_.front().entry.stamp(&SharedAccess::knownAt, 0);
}

void RankRaces::signal(const Command& command) {
  if (open_.empty() && firstSignalAt_ != node::never)
    return;
  const node::Stamp now = node::stampOf();
  firstSignalAt_ = std::min(firstSignalAt_, now);
  for (Open& open : open_)
    if (!open.isSignalled && (open.isSignalled = command.clock.includes(open.position)))
      open.entry.stamp(&SharedAccess::signalledAt, now);
}

void RankRaces::hostLearned() {
  if (!open_.empty())
    markKnown([&](StreamPosition position) { return machine_.scheduler.work.hostKnowsOf(position); });
}

void RankRaces::markKnown(const std::function<bool(StreamPosition)>& knows) {
  const node::Stamp now = node::stampOf();
  const auto isKnown = [&](const Open& open) { return knows(open.position); };
  for (Open& open : open_)
    if (isKnown(open))
      open.entry.stamp(&SharedAccess::knownAt, now);
  std::erase_if(open_, isKnown);
}

void RankRaces::check(const Command& command, const Access& access) {
  const node::Stamp signalSeen = command.syncsThroughMemory ? node::stampOf() : command.clock.signalSeen;
  log_->forEachOther(machine_.ledger.self(), access.bytes.id(), access.bytes.offsets, command.clock.letGoAt,
                     [&](const SharedAccess& other) {
                       // Once its host knows of it, whatever that host then signals follows it.
                       if (std::min(other.signalledAt, other.knownAt) <= signalSeen ||
                           !conflict(static_cast<AccessMode>(other.mode), access.mode))
                         return;
                       const std::optional<uint64_t> offset =
                           firstOverlap(access.touched(), {other.offsets, other.offsets, nullptr});
                       // The end of a process ends its work, and another host can see that.
                       if (offset && (other.knownAt != node::never || machine_.ledger.lives(other.process)))
                         report(command, access, other, *offset);
                     });
}

void RankRaces::report(const Command& command, const Access& access, const SharedAccess& other, uint64_t offset) {
  const host::Stack stack{{other.frames.begin(), std::ranges::find(other.frames, 0)}};
  const auto [place, isNew] = places_.try_emplace({other.process, stack.frames});
  if (isNew)
    place->second = host::locateIn(other.tenant.pid, stack).place;
  reporter_.report(
      {.rule = Rule::Race,
       .message = fmt::format("{} {} bytes of {} that a command of another process {}, and nothing orders the two",
                              command.stream->device.name(), verbFor(access.mode), access.view->name(),
                              verbFor(static_cast<AccessMode>(other.mode))),
       .memory = access.view,
       .notes = {{"bytes", fmt::format("from offset {}", offset - access.view->offset)},
                 {"other", fmt::format("{} at {}, on {}, in {}", functionName(other.function), place->second,
                                       other.device.data(), other.tenant.describe())}},
       .hint = "wait for the command before telling the other process, or order the two by an IPC event",
       .at = command.recorded.site});
}

} // namespace zesim::check
