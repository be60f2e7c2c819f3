#pragma once

#include "mockdriver/model/objects/device.h"

namespace zesim::model {

/// One direction between two cards.
struct Direction {
  Direction(Accessor<const Card*> accessor, Owner<const Card*> owner)
      : accessor(accessor.device), owner(owner.device) {}
  Direction reversed() const { return {Accessor(owner), Owner(accessor)}; }
  const Card* accessor;
  const Card* owner;
};

/// Spells a direction out: `from(accessor).to(owner)`.
struct DirectionFrom {
  Accessor<const Card*> accessor;
  Direction to(const Card& owner) const { return {accessor, Owner(&owner)}; }
};
inline DirectionFrom from(const Card& accessor) {
  return {Accessor(&accessor)};
}

/// What is true of a direction, and what the program has been told.
struct Route {
  const topology::Link* link = nullptr; ///< the fastest that the topology lists
  bool works = false;
  bool atomics = false;
  bool claimed = false; ///< the peer queries say yes
  bool corrupts = false;
  bool echoed = false; ///< `claimed` was copied from the opposite direction's answer
  bool asked = false;
  Site firstAsked;
};

class Core;

/// Reachability between cards. Tiles of one card always reach each other.
class Links {
public:
  explicit Links(Core& core);

  const Route& route(Direction direction) const { return routes_[indexOf(direction)]; }

  /// Answers a peer query, which quirks and faults can make differ from the truth.
  const Route& ask(Direction direction);

private:
  size_t indexOf(Direction direction) const { return direction.accessor->index * cardCount_ + direction.owner->index; }

  Core& core_;
  size_t cardCount_;
  std::vector<Route> routes_;
};

} // namespace zesim::model
