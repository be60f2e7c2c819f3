// Freeing, unmapping, resetting and destroying what work may still need.

#include "tests/oracle/oracle.h"

namespace zesim::oracle {

using Due = Mistake::Due;

/// It is a mistake to release what has users that the host has not seen finish. zesim must notice if one of
/// `certainUsers` is still pending. Returns whether it was a mistake, after which the rest is undefined.
bool Oracle::release(const Actions& users, const Actions& certainUsers, std::string_view situation) {
  if (includes(seen_, users))
    return false;
  const Due due = pendingIs(certainUsers);
  made_.push_back({{{"in-use"}, due}});
  reach(situation, due != Due::No);
  isOver_ = true;
  return true;
}

/// Likewise for commands of a list. Barriers and waits that need nothing but each other are innocent.
bool Oracle::releaseList(const Actions& commands, const ListState& stream, std::string_view situation) {
  const Actions trailing = stream.submitted & markers_ & ~history_.blocked();
  const Actions needed = history_.neededBy(commands) & ~seen_;
  if (!includes(trailing, needed))
    return release(needed, commands & ~trailing, situation);
  reach("a list with only markers left", needed.any());
  perhapsRun_ |= trailing;
  return false;
}

void Oracle::take(const Renew& step) {
  const List& list = lists[step.list];
  ListState& state = lists_[step.list];
  if (releaseList(state.submitted, list.kind == List::Kind::Regular ? lists_[list.queue] : state, "a list in use"))
    return;
  state = {.ring = state.ring};
  for (BufferState& buffer : buffers_)
    buffer.recordedIn.reset(step.list);
}

void Oracle::take(const DestroyEvent& step) {
  EventState& event = events_[step.event];
  require(!event.destroyed);
  event.destroyed = true;
  if (isCounterBased(step.event))
    reach("a counter destroyed under pending work", !includes(seen_, event.users));
  else
    release(event.users, event.users, "an event destroyed in use");
}

void Oracle::freeBlocking(const BufferState& buffer) {
  // It does not wait for a blocked kernel that only may use the memory, but keeps the memory for it.
  const Actions users = buffer.users | (buffer.hiddenUsers & ~history_.blocked());
  reach("a blocking free under pending work", !includes(seen_, users));
  reach("a blocking free under a blocked hidden kernel", (buffer.hiddenUsers & history_.blocked()).any());
  reach("a blocking free beside a blocked kernel", (kernels_ & ~hiddenKernels_ & ~users & history_.blocked()).any());
  await(users, false);
  letRun(kernels_);
  perhapsSeen_ |= history_.upTo(markers_ | transfers_ | kernels_) & ~history_.blocked();
}

void Oracle::take(const Free& step) {
  const Buffer& kind = buffers[step.buffer];
  BufferState& buffer = buffers_[step.buffer];
  require(kind.kind != Buffer::Kind::Plain && kind.kind != Buffer::Kind::Reservation);
  require(buffer.life == BufferState::Life::Live && (!kind.aliasOf || step.policy == Free::Policy::Now));
  for (size_t alias = 0; alias < buffers.size(); ++alias) {
    if (buffers[alias].aliasOf != step.buffer || buffers_[alias].life != BufferState::Life::Live)
      continue;
    // What an open alias of freed memory may do is not judged, so this must be the program's last step.
    const Actions& users = buffers_[alias].users;
    require(step.policy == Free::Policy::Now && release(users, users, "memory freed in use through an alias"));
    return;
  }
  buffer.life = step.policy == Free::Policy::Deferred ? BufferState::Life::FreedLater : BufferState::Life::Freed;

  if (step.policy == Free::Policy::Blocking)
    return freeBlocking(buffer);
  const Actions hiddenUsers = buffer.hiddenUsers & ~seen_;
  if (step.policy == Free::Policy::Deferred) {
    reach("a deferred free under pending work", !includes(seen_, buffer.users));
    reach("a deferred free under a hidden kernel", hiddenUsers.any());
    return;
  }
  // The memory stays until the commands that name it have finished, so the program can go on.
  release(buffer.users, buffer.users, "memory freed in use");
  isOver_ = false;
  for (const size_t kernel : membersOf(hiddenUsers)) {
    history_.markFaulty(only(kernel));
    made_.push_back({{{"in-use", "use-after-free"}, pendingIs(only(kernel))}, only(kernel)});
    reach("memory freed under a hidden kernel");
  }
}

void Oracle::take(const Unmap& step) {
  requireMapped(step.pages);
  BufferState& buffer = buffers_[step.pages.buffer];
  const size_t end = step.pages.first + step.pages.count;
  require(buffer.pages[step.pages.first].startsMapping);
  require(end == pageCount || !buffer.pages[end].start || buffer.pages[end].startsMapping);

  Actions users;
  for (size_t page = step.pages.first; page < end; ++page) {
    users |= buffer.pages[page].users;
    buffer.pages[page] = {};
  }
  // A kernel may go from its pointer to any mapping of the reservation.
  if (!release(users | (buffer.users & kernels_) | buffer.hiddenUsers, users, "pages unmapped in use"))
    reach("idle pages unmapped beside busy ones", !includes(seen_, buffer.users));
  for (size_t list = 0; list < lists.size(); ++list)
    lists_[list].sawUnmap |= buffer.recordedIn[list];
}

} // namespace zesim::oracle
