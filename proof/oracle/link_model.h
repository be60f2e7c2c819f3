#pragma once

#include "proof/steps/outcome.h"

namespace zesim::proof {

/// A set of ordered pairs of devices.
class PairSet {
public:
  bool has(const PeerPair& pair) const;
  void add(const PeerPair& pair);
  void remove(const PeerPair& pair);
  const std::vector<PeerPair>& pairs() const { return pairs_; }

private:
  std::vector<PeerPair> pairs_;
};

/// The part of the oracle that knows which device reaches which, and what the driver has been asked.
class LinkModel {
public:
  explicit LinkModel(const topology::Topology& machine);

  bool samePlatform(const Device& a, const Device& b) const;
  /// What the driver's queries say.
  bool claimed(const PeerPair& pair) const;
  bool atomics(const PeerPair& pair) const;
  /// Claimed, and memory can really become resident over it.
  bool works(const PeerPair& pair) const { return claimed(pair) && !refuses(pair); }
  bool refuses(const PeerPair& pair) const { return claimed(pair) && between(pair).refuses; }
  bool anyRefuses() const;
  bool corrupts(const PeerPair& pair) const { return claimed(pair) && between(pair).corrupts; }

  /// Whether the adapter may now hold the link to be there, or to be missing. Both hold for a refusing link that it
  /// may or may not have found out.
  bool mayBePresent(const PeerPair& pair) const { return claimed(pair) && !condemned_.has(pair); }
  bool mayBeMissing(const PeerPair& pair) const { return !claimed(pair) || suspected_.has(pair); }
  /// The adapter may have, or must have, found out that the link refuses. No effect on other links.
  void suspect(const PeerPair& pair);
  void condemn(const PeerPair& pair);

  /// Takes note of a question to the driver. False if it had been answered before.
  bool hear(const Question& question);
  bool hasFailed(const PeerPair& pair) const { return failed_.has(pair); }

private:
  struct Direction {
    bool claimed = false, atomics = false, refuses = false, corrupts = false;
  };
  size_t index(topology::CardIndex accessor, topology::CardIndex owner) const;
  const Direction& between(const PeerPair& pair) const;
  void mirror(const PeerPair& pair);

  const topology::Topology& machine_;
  std::vector<Direction> directions_; ///< by accessor's card, then owner's card
  PairSet askedAccess_, askedProperties_, failed_;
  PairSet unsupported_; ///< the driver answered UNSUPPORTED_FEATURE
  PairSet suspected_, condemned_;
};

} // namespace zesim::proof
