#include "mockdriver/check/races.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::check {
namespace {

using namespace model;
using Mode = AccessMode;

/// Past this many open accesses to one storage the oldest are forgotten, which can only hide a race.
constexpr size_t maxAccesses = 512;

bool isAtomic(Mode mode) {
  return mode == Mode::AtomicRead || mode == Mode::AtomicWrite;
}

} // namespace

bool conflict(Mode a, Mode b) {
  return (writes(a) || writes(b)) && !(isAtomic(a) && isAtomic(b));
}

std::string_view verbFor(Mode mode) {
  return !writes(mode) ? "reads" : isAtomic(mode) ? "atomically updates" : "writes";
}

bool Races::subtract(Record& earlier, const Record& later) {
  if (!later.pieces)
    return later.offsets.covers(earlier.offsets);
  // It only saves room, so it is not done where it would cost far more than the later command did.
  if (!earlier.pieces || earlier.pieces->size() > 4 * later.pieces->size())
    return false;
  const uint64_t toEarlier = later.offsets.begin - later.bounds.begin - (earlier.offsets.begin - earlier.bounds.begin);
  const Range both = earlier.offsets.within(later.offsets).movedBy(later.bounds.begin - later.offsets.begin);
  std::span<const Range> taken = piecesIn(both, later.pieces);
  const auto inEarlier = [&](const Range& piece) { return piece.within(both).movedBy(toEarlier); };

  std::vector<Range> left;
  for (const Range& piece : piecesIn(earlier.bounds, earlier.pieces)) {
    Range rest = piece.within(earlier.bounds);
    const auto isBefore = [&](const Range& other) { return inEarlier(other).end <= rest.begin; };
    if (!taken.empty() && isBefore(taken.front()))
      taken = {std::ranges::partition_point(taken, isBefore), taken.end()};
    for (; !taken.empty() && inEarlier(taken.front()).begin < rest.end; taken = taken.subspan(1)) {
      const Range hole = inEarlier(taken.front());
      if (hole.begin > rest.begin)
        left.push_back({rest.begin, hole.begin});
      rest.begin = std::min(hole.end, rest.end);
      if (hole.end > rest.end)
        break;
    }
    if (rest.size() != 0)
      left.push_back(rest);
  }
  earlier.pieces = std::make_shared<const std::vector<Range>>(std::move(left));
  return earlier.pieces->empty();
}

Races::Record Races::recordOf(const Command& command, const Access& access) {
  return {access.mode,      access.bytes.offsets, access.bounds,         access.pieces,
          command.position, command.id,           command.recorded.site, &command.stream->device};
}

std::span<const Races::Record> Races::recordsOf(const Storage& storage) const {
  const auto found = records_.find(storage.id);
  return found == records_.end() ? std::span<const Record>() : found->second;
}

void Races::finished(const Command& command) {
  if (command.clock.lost)
    return;
  for (const Access& access : command.accesses)
    if (access.mode != Mode::Argument)
      check(command, access);
}

void Races::check(const Command& command, const Access& access) {
  Record later = recordOf(command, access);
  const PendingWork& work = machine_.scheduler.work;

  std::vector<Record>& known = records_[access.bytes.id()];
  const auto isObsolete = [&](Record& earlier) {
    if (work.isSettled(earlier.position))
      return true;
    if (earlier.command == command.id || !earlier.offsets.overlaps(later.offsets))
      return false;
    if (command.clock.includes(earlier.position)) // whatever races with it and is still to come races with this one too
      return (later.mode == Mode::Write || later.mode == earlier.mode) && subtract(earlier, later);
    if (earlier.pieces && later.pieces && earlier.pieces != later.pieces &&
        std::ranges::equal(*earlier.pieces, *later.pieces, [](Range a, Range b) { return a.covers(b) && b.covers(a); }))
      later.pieces = earlier.pieces;
    if (!conflict(earlier.mode, later.mode))
      return false;
    if (const std::optional<uint64_t> offset = firstOverlap({earlier.bounds, earlier.offsets, earlier.pieces},
                                                            {later.bounds, later.offsets, later.pieces}))
      report(earlier, later, access.view, *offset);
    return false;
  };
  auto kept = known.begin();
  for (Record& earlier : known)
    if (!isObsolete(earlier))
      std::swap(*kept++, earlier);
  known.erase(kept, known.end());
  if (known.size() == maxAccesses)
    known.erase(known.begin(), known.begin() + maxAccesses / 4);
  known.push_back(later);
}

/// `view` is that of `later`.
void Races::report(const Record& earlier, const Record& later, const Allocation* view, uint64_t offset) {
  std::vector<base::Note> notes{
      {"bytes", view ? fmt::format("from offset {}", offset - view->offset) : fmt::format("from {:#x}", offset)}};
  if (earlier.bounds.begin - earlier.offsets.begin != later.bounds.begin - later.offsets.begin)
    notes.push_back({"alias", "the two commands reach these bytes through different addresses"});
  // The order of submission, not of running, so that every schedule words the finding alike.
  const auto& [first, second] = earlier.command < later.command ? std::tie(earlier, later) : std::tie(later, earlier);
  reporter_.report(
      {.rule = Rule::Race,
       .message = fmt::format("{} {} bytes of {} that another command on {} {}, and nothing orders the two",
                              second.device->name(), verbFor(second.mode), view ? view->name() : "host memory",
                              first.device->name(), verbFor(first.mode)),
       .memory = view,
       .notes = std::move(notes),
       .sites = {{"other", first.site}},
       .hint = first.position.stream == second.position.stream
                   ? "a list orders its commands only if it is in-order, or with a barrier or an event"
                   : "make one wait for an event that the other signals; a barrier covers only its own list",
       .at = second.site});
}

} // namespace zesim::check
