// The host's waits, signals, reads and writes, and the addresses that it gives to memory.

#include "tests/oracle/oracle.h"

namespace zesim::oracle {

size_t Oracle::addHostAction(Action action) {
  ListState host;
  const size_t number = add(std::move(action), host, false, false);
  markers_.reset(number);
  seen_.set(number);
  perhapsRun_.set(number);
  return number;
}

/// Under `late`, a wait runs what it needs, and first any earlier transfer that may race with one of those.
void Oracle::letRun(const Actions& goal) {
  Actions wanted = history_.neededBy(goal);
  for (Actions known; known != wanted; wanted = history_.neededBy(wanted)) {
    known = wanted;
    for (const size_t transfer : membersOf(known & transfers_ & ~seen_)) {
      const Actions near = regions_[transfer] ? transfers_ : history_.conflictsOf(transfer) | regions_;
      for (const size_t other : membersOf(near & transfers_))
        wanted[other] = wanted[other] || other < transfer;
    }
  }
  perhapsRun_ |= wanted & ~history_.blocked();
}

void Oracle::await(const Actions& goal, bool polls) {
  letRun(goal);
  if ((goal & history_.blocked()).none()) {
    seen_ |= history_.upTo(goal);
  } else if (polls) {
    expectation_.result = Expectation::Result::NotReady;
    reach("a poll of blocked work");
  } else {
    // zesim lets work go by a gate of the host's, which has no place in this history.
    for (const size_t action : membersOf(history_.neededBy(goal) & ~history_.gated()))
      require((history_[action].behind & history_.gated()).none());
    fail("deadlock");
    reach("a wait for blocked work");
  }
}

void Oracle::take(const Await& step) {
  if (step.what == Await::What::Event) {
    const EventState& event = events_[step.index];
    require(!event.destroyed && includes(seen_, event.resetBy));
    if (const std::optional<size_t> signaller = history_.signallerOf(event.signal))
      await(only(*signaller), step.polls);
    else if (step.polls)
      expectation_.result = Expectation::Result::NotReady;
    else
      fail("deadlock");
    return;
  }
  const ListState& list = lists_[step.index];
  require(lists[step.index].kind != List::Kind::Regular);
  require(step.what == Await::What::List || list.fenced.any());
  await(step.what == Await::What::List ? list.submitted : list.fenced, step.polls);
  reach("a fence that later work follows", step.what == Await::What::Fence && !includes(seen_, list.submitted));
}

Oracle::EventState& Oracle::poolEventForHost(size_t event) {
  require(!isCounterBased(event) && !events_[event].destroyed && includes(seen_, events_[event].resetBy));
  return events_[event];
}

void Oracle::take(const HostSignal& step) {
  EventState& event = poolEventForHost(step.event);
  const size_t number = addHostAction({});
  hostSignals_.set(number);
  signal(step.event, number);
  event.users.set(number);
}

void Oracle::take(const HostReset& step) {
  EventState& event = poolEventForHost(step.event);
  const Actions users = event.users & ~seen_;
  if (release(users & ~history_.blocked(), users & ~history_.blocked(), "an event reset in use"))
    return;
  // The users that are left are blocked, so they will use the event's next life.
  letRun(users);
  const std::optional<size_t> signaller = history_.signallerOf(event.signal);
  require(includes(only(signaller.value_or(0)) | history_.waitersFor(event.signal), users));
  if (!signaller || history_.blocked()[*signaller])
    return;
  for (const size_t waiter : membersOf(users)) // one that has begun to wait may have seen the event already
    require(((history_[waiter].after | history_[waiter].behind) & history_.blocked()).any());
  const size_t next = history_.newSignal();
  history_.redirectWaits(users, event.signal, next);
  event.signal = next;
  reach("an event reset before a wait that is held back", users.any());
}

void Oracle::take(const HostWrite& step) {
  require(buffers[step.to.buffer].hostCanAccess() && buffers_[step.to.buffer].life == BufferState::Life::Live);
  Action write;
  bool changesAll = true;
  for (size_t byte = 0; byte < step.size; ++byte) {
    const Location location = locate(step.to, byte);
    require(includes(seen_, history_.writersOf(location)));
    changesAll &= history_.valueAfter(seen_, location).value_or(step.value) != step.value;
    write.stores.push_back({.to = location, .value = step.value});
  }
  const size_t number = addHostAction(std::move(write));
  hostWrites_.set(number);
  // Of the host's accesses, zesim watches only those to the source of a copy.
  const Actions readers = history_.conflictsOf(number) & ~seen_;
  require(includes(transfers_, readers));
  if (changesAll)
    overtaken_ |= readers & ~perhapsRun_;
}

void Oracle::take(const HostRead& step) {
  require(buffers_[step.from.buffer].life == BufferState::Life::Live);
  for (size_t byte = 0; byte < step.size; ++byte) {
    const Location location = locate(step.from, byte);
    require(includes(seen_, history_.writersOf(location)));
    expectation_.bytes.push_back(history_.valueAfter(seen_, location));
  }
  if (!buffers[step.from.buffer].hostCanAccess()) // it takes a copy, before which regions around its bytes may run
    letRun(regions_);
}

void Oracle::take(const OpenAlias& step) {
  const std::optional<size_t> original = buffers[step.buffer].aliasOf;
  require(buffers_[step.buffer].life == BufferState::Life::Unopened);
  require(buffers_[*original].life == BufferState::Life::Live);
  buffers_[step.buffer].life = BufferState::Life::Live;
  reach("an export under pending work", !includes(seen_, buffers_[*original].users));
}

void Oracle::take(const Map& step) {
  const auto [buffer, first, count] = step.pages;
  require(buffers[buffer].kind == Buffer::Kind::Reservation);
  require(first + count <= pageCount && step.physicalPage + count <= pageCount);
  for (size_t i = 0; i < count; ++i) {
    const Location start{buffers.size() + step.physical, (step.physicalPage + i) * pageSize};
    for (const BufferState& other : buffers_)
      for (const PageState& page : other.pages)
        reach("two mappings of one page", page.start == start);
    PageState& page = buffers_[buffer].pages[first + i];
    require(!page.start);
    page = {.start = start, .startsMapping = i == 0};
  }
}

void Oracle::requireMapped(Pages pages) const {
  require(pages.first + pages.count <= pageCount);
  for (size_t page = pages.first; page < pages.first + pages.count; ++page)
    require(buffers_[pages.buffer].pages[page].start.has_value());
}

void Oracle::take(const SetAccess& step) {
  requireMapped(step.pages);
  BufferState& buffer = buffers_[step.pages.buffer];
  for (const size_t edge : {step.pages.first, step.pages.first + step.pages.count}) {
    if (edge == pageCount || !buffer.pages[edge].start || buffer.pages[edge].startsMapping)
      continue;
    buffer.pages[edge].startsMapping = true;
    reach("a mapping split under pending work", !includes(seen_, buffer.users));
  }
}

} // namespace zesim::oracle
