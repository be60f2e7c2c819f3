#pragma once

#include "tests/oracle/program.h"

#include <bitset>

namespace zesim::oracle {

inline constexpr size_t maxActions = 128;
/// A set of actions, by the order of their submission.
using Actions = std::bitset<maxActions>;

/// to = from ^ value, or just the value if there is no `from`.
struct Store {
  Location to;
  std::optional<Location> from;
  uint8_t value = 0;
};

/// One run of a command, or something that the host does.
struct Action {
  std::vector<Store> stores;
  bool isAtomic = false;
  Actions after;               ///< what it directly follows
  Actions perhapsAfter;        ///< what zesim may also take it to follow
  Actions behind;              ///< earlier waits on its engine: it cannot run before them, yet is not ordered by them
  std::vector<size_t> signals; ///< that it waits for
};

/// What has been submitted, as a graph whose closure is worked out anew at each change. Nothing is ever run: order,
/// races and the values of bytes are all read off the graph.
class History {
public:
  /// Returns the action's number. There must be room for it.
  size_t add(Action action);
  size_t size() const { return actions_.size(); }
  const Action& operator[](size_t action) const { return actions_[action]; }

  /// A signal is one life of an event, from a reset to the next. At most one action gives it.
  size_t newSignal();
  void setSignaller(size_t signal, size_t action);
  std::optional<size_t> signallerOf(size_t signal) const { return signallers_[signal]; }
  Actions waitersFor(size_t signal) const;
  void redirectWaits(const Actions& waiters, size_t oldSignal, size_t newSignal);

  /// The actions, and all that must happen before any of them.
  Actions upTo(const Actions& actions) const;
  /// Likewise with the waits that any of them is behind.
  Actions neededBy(const Actions& actions) const;
  /// Those that cannot happen unless the host does more: they wait for a signal that nothing gives, or for themselves.
  const Actions& blocked() const { return blocked_; }
  /// Those of them that depend on a signal that nothing gives, rings aside.
  const Actions& gated() const { return gated_; }
  /// The others that touch a byte of the action's, where one of the two writes it.
  const Actions& conflictsOf(size_t action) const { return conflicts_[action]; }
  bool precedes(size_t first, size_t second) const { return before_[second][first]; }
  bool areOrdered(size_t a, size_t b) const { return precedes(a, b) || precedes(b, a); }
  bool arePerhapsOrdered(size_t a, size_t b) const { return perhapsBefore_[a][b] || perhapsBefore_[b][a]; }

  Actions writersOf(Location location) const;
  /// What the byte holds after the actions in `done`; nothing if a race or a fault decides that.
  std::optional<uint8_t> valueAfter(const Actions& done, Location location) const;
  /// The action may stop part of the way.
  void markFaulty(const Actions& actions) { faulty_ |= actions; }

private:
  void close();
  std::optional<uint8_t> valueStoredBy(size_t action, Location location) const;

  std::vector<Action> actions_;
  std::vector<std::optional<size_t>> signallers_;
  std::vector<Actions> before_, perhapsBefore_, needed_, conflicts_;
  Actions blocked_, gated_, faulty_;
};

inline Actions only(size_t action) {
  return Actions().set(action);
}

inline bool includes(const Actions& all, const Actions& some) {
  return (some & ~all).none();
}

/// Ascending.
std::vector<size_t> membersOf(const Actions& actions);

} // namespace zesim::oracle
