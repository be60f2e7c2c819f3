// What commands touch, and what orders them.

#include "tests/oracle/oracle.h"

#include <algorithm>
#include <utility>

namespace zesim::oracle {
namespace {

using Kind = Command::Kind;

std::vector<Address> addressesOf(const Command& command) {
  if (!command.writes())
    return {};
  return command.hasSource() ? std::vector{command.to, command.from} : std::vector{command.to};
}

/// The distance from a command's addresses to each byte that it touches.
std::vector<size_t> distancesOf(const Command& command) {
  std::vector<size_t> distances;
  for (size_t row = 0; command.writes() && row < command.rows; ++row)
    for (size_t byte = 0; byte < command.size; ++byte)
      distances.push_back(2 * command.size * row + byte);
  return distances;
}

bool isCpuCopy(const Command& command, const List& list) {
  const auto isPlainAndOwn = [&](const Buffer& one, const Buffer& other) {
    return one.kind == Buffer::Kind::Plain && other.kind == Buffer::Kind::Device && !other.aliasOf &&
           other.card == list.card;
  };
  const Buffer &to = buffers[command.to.buffer], &from = buffers[command.from.buffer];
  return command.kind == Kind::Copy && command.rows == 1 && (isPlainAndOwn(to, from) || isPlainAndOwn(from, to));
}

} // namespace

Location Oracle::locate(Address address, size_t extra) const {
  const Buffer& buffer = buffers[address.buffer];
  const size_t offset = address.offset + extra;
  require(buffers_[address.buffer].life != BufferState::Life::Unopened);
  if (buffer.kind != Buffer::Kind::Reservation) {
    require(offset < bufferSize);
    return {buffer.aliasOf.value_or(address.buffer), offset};
  }
  require(offset / pageSize < pageCount);
  const std::optional<Location>& start = buffers_[address.buffer].pages[offset / pageSize].start;
  require(start.has_value());
  return {start->storage, start->offset + offset % pageSize};
}

std::vector<Store> Oracle::storesOf(const Command& command) const {
  std::vector<Store> stores;
  for (const size_t distance : distancesOf(command)) {
    Store& store = stores.emplace_back(Store{.to = locate(command.to, distance)});
    store.value = command.kind == Kind::Copy ? 0 : command.value;
    if (command.hasSource())
      store.from = locate(command.from, distance);
    else if (command.kind == Kind::AtomicKernel)
      store.from = store.to;
  }
  if (command.hasSource())
    for (const Store& store : stores)
      require(std::ranges::count(stores, store.from, &Store::to) == 0);
  return stores;
}

void Oracle::requireWellFormed(const Command& command, const List& list) const {
  storesOf(command);
  for (const Address& address : addressesOf(command)) {
    const Buffer& buffer = buffers[address.buffer];
    require(command.kind == Kind::Copy || buffer.kind != Buffer::Kind::Plain);
    // Indirect-access flags do not cover a peer's memory.
    require(command.kind != Kind::HiddenKernel || buffer.kind == Buffer::Kind::Host || buffer.card == list.card);
  }
  require(command.kind != Kind::AtomicKernel || (command.size == 4 && command.to.offset % 4 == 0));
  require(command.kind != Kind::Wait || !command.waits.empty());
  require(command.event || (command.kind != Kind::Signal && command.kind != Kind::Reset));

  for (const size_t event : command.waits)
    require(!events_[event].destroyed && !(isCounterBased(event) && list.kind == List::Kind::Regular));
  if (command.event) {
    require(!events_[*command.event].destroyed);
    require(!isCounterBased(*command.event) ||
            (list.kind == List::Kind::Immediate && list.inOrder && command.kind != Kind::Reset));
  }
}

bool Oracle::namesFreedMemory(const Command& command) const {
  return command.kind != Kind::HiddenKernel && std::ranges::any_of(addressesOf(command), [&](Address address) {
           return buffers_[address.buffer].life != BufferState::Life::Live;
         });
}

void Oracle::take(const Append& step) {
  const List& list = lists[step.list];
  ListState& state = lists_[step.list];
  require(list.kind != List::Kind::Queue && !state.closed);
  requireWellFormed(step.command, list);
  if (namesFreedMemory(step.command) && !step.command.isKernel()) {
    reach("a transfer on freed memory");
    return fail("use-after-free");
  }
  if (list.kind == List::Kind::Regular) {
    require(!namesFreedMemory(step.command));
    state.recorded.push_back(step.command);
    for (const Address& address : addressesOf(step.command))
      buffers_[address.buffer].recordedIn.set(step.list);
    return;
  }
  if (isCpuCopy(step.command, list))
    return copyOnCpu(step.command, list, state);
  state.hasBarrierOrWait |= step.command.kind == Kind::Barrier || step.command.kind == Kind::Wait;
  submit(step.command, state, list.inOrder, list.inOrder);
  if (list.kind == List::Kind::Synchronous)
    await(state.submitted, false);
}

/// The host waits, and then makes the copy outside the list.
void Oracle::copyOnCpu(const Command& command, const List& list, ListState& state) {
  for (const size_t event : command.waits)
    if (!isOver_)
      take(Await{Await::What::Event, event, false});
  if (!isOver_ && (std::exchange(state.hasBarrierOrWait, false) || list.inOrder))
    await(state.submitted, false);
  if (isOver_)
    return;
  reach("a copy on the CPU that overtakes its list", !includes(seen_, state.submitted));
  Command copy = command;
  copy.waits.clear();
  ListState host;
  submit(copy, host, false, false);
  await(host.submitted, false);
}

void Oracle::take(const Execute& step) {
  const size_t queueIndex = lists[step.lists[0]].queue;
  for (const size_t list : step.lists) {
    require(lists[list].kind == List::Kind::Regular && lists[list].queue == queueIndex);
    for (const Command& command : lists_[list].recorded)
      requireWellFormed(command, lists[list]);
  }
  for (const size_t list : step.lists) {
    if (std::ranges::any_of(lists_[list].recorded, [&](const Command& command) { return namesFreedMemory(command); })) {
      reach("a recorded list on freed memory");
      return fail("use-after-free");
    }
  }
  ListState& queue = lists_[queueIndex];
  const Actions earlier = queue.submitted;
  for (const size_t list : step.lists)
    releaseList(lists_[list].end, queue, "a list executed while it is pending");
  for (const size_t list : step.lists)
    run(list);
  if (step.lists.size() == 2 && step.lists[0] == step.lists[1] && queue.submitted != earlier) {
    made_.push_back({{{"in-use"}, Mistake::Due::Always}});
    isOver_ = true;
  }
  const size_t end = add({}, queue, true, true);
  if (step.withFence)
    queue.fenced = only(end);
}

/// An in-order list's first work does not follow earlier lists, and its last holds back later ones only if it signals.
void Oracle::run(size_t list) {
  ListState& state = lists_[list];
  ListState& queue = lists_[lists[list].queue];
  reach("a list executed again", state.closed && !state.recorded.empty());
  reach("a list executed after its addresses were mapped again", state.sawUnmap);
  reach("two lists that overlap in one call",
        !state.recorded.empty() && !includes(history_.upTo(queue.holders), queue.submitted));
  state.closed = true;

  const Actions earlier = queue.submitted;
  const bool inOrder = lists[list].inOrder;
  bool hasWorked = false;
  for (const Command& command : state.recorded) {
    submit(command, queue, inOrder && hasWorked, inOrder && (&command != &state.recorded.back() || command.event));
    hasWorked |= command.writes();
    state.end = only(history_.size() - 1);
  }
  state.submitted |= queue.submitted & ~earlier;
}

size_t Oracle::add(Action action, ListState& stream, bool followsEarlier, bool holdsLater) {
  require(history_.size() < maxActions);
  action.after = seen_ | (followsEarlier ? stream.submitted : stream.holders);
  action.perhapsAfter = perhapsSeen_;
  if (stream.ring) {
    action.behind = waitsInRing_[*stream.ring] & ~seen_;
    waitsInRing_[*stream.ring][history_.size()] = !action.signals.empty();
    reach("a command behind another list's blocked wait",
          (action.behind & ~stream.submitted & history_.blocked()).any());
  }
  const size_t number = history_.add(std::move(action));
  seenAtSubmission_[number] = seen_;
  markers_[number] = history_[number].stores.empty();
  stream.submitted.set(number);
  stream.holders[number] = holdsLater;
  return number;
}

/// A command's waits are an action of their own, which holds back the command and all later ones.
void Oracle::addWait(const std::vector<size_t>& events, ListState& stream) {
  Action wait;
  for (const size_t event : events) {
    require(includes(history_.upTo(seen_ | stream.holders), events_[event].resetBy));
    wait.signals.push_back(events_[event].signal);
    reach("a wait after a reset by a command", events_[event].resetBy.any());
    reach("a wait for a pending counter", isCounterBased(event) && !seen_[*history_.signallerOf(wait.signals.back())]);
  }
  const size_t number = add(std::move(wait), stream, false, true);
  for (const size_t event : events)
    events_[event].users.set(number);
}

void Oracle::signal(size_t event, size_t action) {
  EventState& state = events_[event];
  if (isCounterBased(event))
    state.signal = history_.newSignal();
  require(!history_.signallerOf(state.signal) && includes(history_.upTo(only(action)), state.resetBy));
  history_.setSignaller(state.signal, action);
}

void Oracle::submit(const Command& command, ListState& stream, bool followsEarlier, bool holdsLater) {
  if (!command.waits.empty())
    addWait(command.waits, stream);
  if (command.kind == Kind::Wait)
    return;
  const bool isStore = !command.writes() && command.kind != Kind::Barrier && !isScoped(*command.event);
  reach("a signal or reset that overtakes work",
        isStore && !followsEarlier && !includes(history_.upTo(seen_ | stream.holders), stream.submitted));
  const size_t number = add({.stores = storesOf(command), .isAtomic = command.kind == Kind::AtomicKernel}, stream,
                            followsEarlier || (!command.writes() && !isStore), holdsLater || !command.writes());
  transfers_[number] = command.writes() && !command.isKernel();
  regions_[number] = command.rows > 1;
  kernels_[number] = command.isKernel();
  hiddenKernels_[number] = command.kind == Kind::HiddenKernel;
  for (const Address& address : addressesOf(command))
    noteUse(command, address, number);

  if (!command.event)
    return;
  EventState& event = events_[*command.event];
  if (command.kind == Kind::Reset) {
    require(includes(history_.upTo(only(number)), event.users));
    event.signal = history_.newSignal();
    event.resetBy = only(number);
  } else {
    signal(*command.event, number);
  }
  event.users.set(number);
}

void Oracle::noteUse(const Command& command, Address address, size_t action) {
  BufferState& buffer = buffers_[address.buffer];
  (command.kind == Kind::HiddenKernel ? buffer.hiddenUsers : buffer.users).set(action);
  if (buffers[address.buffer].kind == Buffer::Kind::Reservation && command.kind != Kind::HiddenKernel)
    for (const size_t distance : command.isKernel() ? std::vector<size_t>{0} : distancesOf(command))
      buffer.pages[(address.offset + distance) / pageSize].users.set(action);

  const Actions others = history_.conflictsOf(action) & ~seen_ & ~hostWrites_;
  const Actions sameAddresses = buffer.users | buffer.hiddenUsers;
  reach("a conflict through an alias", !command.hasSource() && !includes(sameAddresses, others));
  if (buffer.life != BufferState::Life::Live) {
    reach(buffer.life == BufferState::Life::Freed ? "a kernel on freed memory" : "a kernel after a deferred free");
    history_.markFaulty(only(action));
    made_.push_back({{{"use-after-free"}, Mistake::Due::Always}, only(action)});
  }
}

} // namespace zesim::oracle
