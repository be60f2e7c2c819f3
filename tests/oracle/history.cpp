#include "tests/oracle/history.h"

#include <algorithm>

namespace zesim::oracle {
namespace {

bool conflict(const Action& a, const Action& b) {
  if (a.isAtomic && b.isAtomic)
    return false;
  for (const Store& one : a.stores)
    for (const Store& other : b.stores)
      if (one.to == other.to || one.to == other.from || one.from == other.to)
        return true;
  return false;
}

/// Warshall's algorithm.
void makeTransitive(std::vector<Actions>& before) {
  for (size_t via = 0; via < before.size(); ++via)
    for (Actions& earlier : before)
      if (earlier[via])
        earlier |= before[via];
}

Actions with(const std::vector<Actions>& before, const Actions& actions) {
  Actions all = actions;
  for (size_t action = 0; action < before.size(); ++action)
    if (actions[action])
      all |= before[action];
  return all;
}

} // namespace

std::vector<size_t> membersOf(const Actions& actions) {
  std::vector<size_t> members;
  for (size_t action = 0, count = actions.count(); members.size() < count; ++action)
    if (actions[action])
      members.push_back(action);
  return members;
}

size_t History::add(Action action) {
  const size_t number = size();
  conflicts_.emplace_back();
  for (size_t other = 0; other < number; ++other)
    conflicts_[number][other] = conflicts_[other][number] = conflict(action, actions_[other]);
  actions_.push_back(std::move(action));
  close();
  return number;
}

size_t History::newSignal() {
  signallers_.emplace_back();
  return signallers_.size() - 1;
}

void History::setSignaller(size_t signal, size_t action) {
  signallers_[signal] = action;
  close();
}

Actions History::waitersFor(size_t signal) const {
  Actions waiters;
  for (size_t action = 0; action < size(); ++action)
    waiters[action] = std::ranges::count(actions_[action].signals, signal) != 0;
  return waiters;
}

void History::redirectWaits(const Actions& waiters, size_t oldSignal, size_t newSignal) {
  for (const size_t waiter : membersOf(waiters))
    std::ranges::replace(actions_[waiter].signals, oldSignal, newSignal);
  close();
}

void History::close() {
  Actions stuck;
  before_.resize(size());
  perhapsBefore_.resize(size());
  needed_.resize(size());
  for (size_t action = 0; action < size(); ++action) {
    before_[action] = actions_[action].after;
    for (const size_t signal : actions_[action].signals) {
      if (signallers_[signal])
        before_[action].set(*signallers_[signal]);
      else
        stuck.set(action);
    }
    perhapsBefore_[action] = before_[action] | actions_[action].perhapsAfter;
    needed_[action] = before_[action] | actions_[action].behind;
  }
  makeTransitive(before_);
  makeTransitive(perhapsBefore_);
  makeTransitive(needed_);
  for (size_t action = 0; action < size(); ++action)
    gated_[action] = stuck[action] || (before_[action] & stuck).any();
  for (size_t action = 0; action < size(); ++action)
    if (needed_[action][action])
      stuck.set(action);
  for (size_t action = 0; action < size(); ++action)
    blocked_[action] = stuck[action] || (needed_[action] & stuck).any();
}

Actions History::upTo(const Actions& actions) const {
  return with(before_, actions);
}

Actions History::neededBy(const Actions& actions) const {
  return with(needed_, actions);
}

Actions History::writersOf(Location location) const {
  Actions writers;
  for (size_t action = 0; action < size(); ++action)
    writers[action] = std::ranges::count(actions_[action].stores, location, &Store::to) != 0;
  return writers;
}

std::optional<uint8_t> History::valueAfter(const Actions& done, Location location) const {
  const Actions writers = writersOf(location) & done;
  if (writers.none())
    return initialValue(location);
  for (const size_t last : membersOf(writers))
    if (includes(upTo(only(last)), writers))
      return valueStoredBy(last, location);
  return std::nullopt;
}

std::optional<uint8_t> History::valueStoredBy(size_t action, Location location) const {
  if (faulty_[action])
    return std::nullopt;
  const Store& store = *std::ranges::find(actions_[action].stores, location, &Store::to);
  if (!store.from)
    return store.value;
  for (const size_t writer : membersOf(writersOf(*store.from)))
    if (writer != action && !areOrdered(writer, action))
      return std::nullopt;
  const std::optional<uint8_t> read = valueAfter(before_[action], *store.from);
  return read ? std::optional(static_cast<uint8_t>(*read ^ store.value)) : std::nullopt;
}

} // namespace zesim::oracle
