#include "tests/oracle/proposer.h"

#include <algorithm>

namespace zesim::oracle {
namespace {

using Kind = Command::Kind;
using Call = Proposer::Call;

/// Ingredients that a rare situation needs together. A program has one theme's, and some at random.
struct Theme {
  std::vector<std::string_view> buffers, lists;
  std::vector<Kind> commands;
  std::vector<Call> calls;
  unsigned waitPercent = 0; ///< the least
};

const std::vector<Theme> themes = {
    {{}, {}, {Kind::Copy, Kind::Fill}, {}},
    {{}, {}, {Kind::Copy, Kind::Fill, Kind::Kernel}, {Call::AwaitEvent, Call::AwaitList}},
    {{}, {}, {Kind::Fill, Kind::Fill, Kind::Signal, Kind::Reset}, {Call::Signal, Call::Reset, Call::AwaitEvent}},
    {{}, {"inOrder0"}, {Kind::Wait, Kind::Wait, Kind::Fill}, {Call::Signal, Call::Reset, Call::Reset}, 90},
    {{"plain", "hostAlias"}, {"inOrder0"}, {Kind::Copy, Kind::Copy}, {Call::Write, Call::Write, Call::Signal}},
    {{"plain", "host"},
     {"inOrder0", "inOrder1"},
     {Kind::Copy, Kind::Copy, Kind::Barrier},
     {Call::Write, Call::Write, Call::Write},
     50},
    {{"host", "shared", "device1"}, {"inOrder0", "inOrder1"}, {Kind::Copy, Kind::Copy, Kind::Kernel}, {}},
    {{"host", "device0"}, {"outOfOrder0"}, {Kind::HiddenKernel, Kind::HiddenKernel, Kind::Kernel}, {Call::Free}},
    {{"host", "device0", "shared"}, {"inOrder0"}, {Kind::HiddenKernel, Kind::Kernel}, {Call::Free, Call::Free}, 60},
    {{"reservedA", "reservedB"}, {}, {Kind::Fill, Kind::Copy}, {Call::Address, Call::Address, Call::AwaitList}},
    {{"reservedA"}, {"regular0"}, {Kind::Fill}, {Call::Address, Call::Address, Call::Address, Call::AwaitList}},
    {{"device0Alias"}, {}, {Kind::Fill, Kind::Copy}, {Call::Free, Call::Address}},
    {{"host"},
     {"inOrder1", "outOfOrder1"},
     {Kind::Fill, Kind::Wait, Kind::Signal},
     {Call::Signal, Call::AwaitList},
     40},
    {{"device0"}, {"regularInOrder0", "regular0"}, {Kind::Fill, Kind::Fill, Kind::Copy}, {Call::AwaitList}},
    {{"plain", "device0"}, {"inOrder0", "outOfOrder0"}, {Kind::Copy, Kind::Copy, Kind::Fill, Kind::Barrier}, {}},
    {{"device1", "shared"}, {"regularInOrder0", "regular1"}, {Kind::Fill}, {Call::AwaitList, Call::Free, Call::Renew}},
};

std::vector<size_t> indicesOf(const std::vector<std::string_view>& names, const auto& table) {
  std::vector<size_t> indices;
  for (size_t index = 0; index < table.size(); ++index)
    if (std::ranges::count(names, table[index].name) != 0)
      indices.push_back(index);
  return indices;
}

} // namespace

template <class Choice>
void Proposer::addSome(std::vector<Choice>& choices, Choice last, size_t fewest, size_t most) {
  for (const size_t count = dice_.between(fewest, most); choices.size() < count;)
    choices.push_back(static_cast<Choice>(dice_.below(static_cast<size_t>(last) + 1)));
}

Proposer::Proposer(proof::Dice& dice)
    : dice_(dice), appendPercent_(dice.between(35U, 75U)), waitPercent_(dice.between(0U, 60U)),
      regionPercent_(dice.percent(30) ? 60 : 0), reusePercent_(dice.between(0U, 80U)) {
  const Theme theme = dice.pick(themes);
  buffers_ = indicesOf(theme.buffers, buffers);
  lists_ = indicesOf(theme.lists, lists);
  commands_ = theme.commands;
  calls_ = theme.calls;
  waitPercent_ = std::max(waitPercent_, theme.waitPercent);
  addSome(buffers_, buffers.size() - 1, 1, 3);
  addSome(lists_, lists.size() - 1, 2, 4);
  addSome(events_, eventCount - 1, 1, 5);
  addSome(commands_, Kind::Reset, 3, 7);
  addSome(calls_, Call::Address, 3, 8);
  for (const size_t buffer : std::vector(buffers_))
    if (buffers[buffer].aliasOf)
      buffers_.push_back(*buffers[buffer].aliasOf);
}

Step Proposer::step() {
  const size_t list = dice_.pick(lists_);
  if (lists[list].kind == List::Kind::Regular && dice_.percent(25)) {
    Execute execute{{list}, dice_.percent(75)};
    if (const size_t other = dice_.pick(lists_); lists[other].queue == lists[list].queue && dice_.percent(70))
      execute.lists.push_back(other);
    return execute;
  }
  if (dice_.percent(3))
    return addressStep();
  return dice_.percent(appendPercent_) ? Append{list, command()} : hostStep();
}

Step Proposer::addressStep() {
  const size_t buffer = dice_.pick(buffers_);
  if (buffers[buffer].aliasOf)
    return OpenAlias{buffer};
  const size_t first = dice_.below(pageCount);
  if (!pages_ || dice_.percent(60))
    pages_ = {buffer, first, dice_.between<size_t>(1, pageCount - first)};
  const Pages pages = *pages_;
  if (dice_.percent(50))
    return Map{pages, dice_.percent(70) ? 0U : 1U, dice_.below(pageCount - pages.count + 1)};
  return dice_.percent(60) ? Step(Unmap{pages}) : SetAccess{pages};
}

/// In a reservation, it lies near the edge of a page.
Address Proposer::address(size_t alignment) {
  const size_t buffer = dice_.pick(buffers_);
  const size_t offset = dice_.below(bufferSize / alignment) * alignment;
  if (buffers[buffer].kind != Buffer::Kind::Reservation)
    return {buffer, offset};
  const size_t edge = dice_.below(pageCount) * pageSize;
  return {buffer, (pageCount * pageSize + edge + offset - bufferSize / 2) % (pageCount * pageSize)};
}

size_t Proposer::size() {
  return dice_.between<size_t>(1, dice_.percent(50) ? 4 : 16);
}

uint8_t Proposer::value() {
  return static_cast<uint8_t>(dice_.between(1, 255));
}

Command Proposer::command() {
  Command made{.kind = dice_.pick(commands_)};
  const bool isAtomic = made.kind == Kind::AtomicKernel;
  made.to = address(isAtomic ? 4 : 1);
  made.from = address();
  made.size = isAtomic ? 4 : size();
  made.value = value();
  if (made.kind == Kind::Copy && dice_.percent(regionPercent_)) {
    made.size = dice_.between<size_t>(1, 3);
    made.rows = dice_.between<size_t>(2, 4);
  }
  if (made.hasSource() && lastWrite_ && dice_.percent(reusePercent_)) {
    made.from = lastWrite_->to;
    made.size = lastWrite_->size;
  }
  if (made.hasSource())
    sources_.push_back(made.from);
  if (made.writes() && dice_.percent(lastWrite_ ? 25 : 100))
    lastWrite_ = made;

  const bool takesOneEvent = made.kind == Kind::Signal || made.kind == Kind::Reset;
  if (takesOneEvent || (made.kind != Kind::Wait && dice_.percent(45)))
    made.event = dice_.pick(events_);
  while (!takesOneEvent && made.waits.size() < 2 && dice_.percent(made.waits.empty() ? waitPercent_ : 20))
    made.waits.push_back(dice_.pick(events_));
  return made;
}

/// A list, or the queue of one.
size_t Proposer::stream() {
  const size_t list = dice_.pick(lists_);
  return lists[list].kind == List::Kind::Regular ? lists[list].queue : list;
}

Step Proposer::hostStep() {
  const size_t event = dice_.pick(events_);
  switch (dice_.pick(calls_)) {
  case Call::AwaitList:
    return Await{dice_.percent(60) ? Await::What::List : Await::What::Fence, stream(), dice_.percent(30)};
  case Call::AwaitEvent:
    return Await{Await::What::Event, event, dice_.percent(30)};
  case Call::Signal:
    return HostSignal{event};
  case Call::Reset:
    return HostReset{event};
  case Call::DestroyEvent:
    return DestroyEvent{event};
  case Call::Renew:
    return Renew{dice_.percent(50) ? stream() : dice_.pick(lists_)};
  case Call::Write:
    return HostWrite{sources_.empty() ? address() : dice_.pick(sources_), size(), value()};
  case Call::Read:
    return HostRead{address(), size()};
  case Call::Free:
    return Free{dice_.pick(buffers_), static_cast<Free::Policy>(dice_.below(3))};
  case Call::Address:
    break;
  }
  return addressStep();
}

} // namespace zesim::oracle
