#pragma once

#include "proof/oracle/link_model.h"

#include <map>

namespace zesim::proof {

/// What a correct adapter does, worked out from the topology and the steps alone. It shares no code with the adapter or
/// the simulator, and knows nothing of pools: whatever device memory the driver holds must be resident where the
/// model says that memory of its context and owner belongs.
class Oracle {
public:
  /// Keeps both references.
  Oracle(const topology::Topology& machine, Mode mode, Coverage& coverage);

  /// Throws Violation unless a correct adapter could have had this outcome, then follows it.
  void judge(const Operation& operation, const Outcome& outcome);

private:
  struct Memory {
    std::string context;
    std::optional<Device> owner; ///< nothing for a buffer
    std::vector<Device> visited; ///< where a buffer has been
  };

  void judgeQuestions(const Operation& operation, const Outcome& outcome);
  bool needsAnswer(const Operation& operation, const PeerPair& pair) const;

  void judgeResult(const Operation& operation, const Outcome& outcome) const;
  Result resultWithSoundDriver(const Operation& operation, Result seen) const;
  Result resultOfSwitch(const PeerPair& pair, bool enable, Result seen) const;
  bool mayPassOn(const Operation& operation, const DriverFailure& failure) const;

  void judgeAnswer(const Query& query, const Outcome& outcome);
  void judgeBytes(const Outcome& outcome);
  bool mayCorrupt(const Operation& operation) const;
  void judgeResidency(const Outcome& outcome) const;
  std::vector<topology::CardIndex> peersOf(const std::string& context, const Device& owner) const;

  void attempt(const Operation& operation);
  void apply(const Operation& operation);
  void countRarities(const Operation& operation, const Outcome& outcome);
  void count(Rarity rarity, bool met = true);

  bool lists(const std::string& context, const Device& device) const;
  bool admits(const std::string& context, const Device& device) const;
  std::string describe(const PeerPair& pair) const;

  const topology::Topology& machine_;
  bool restricted_;
  Coverage& coverage_;
  LinkModel links_;
  PairSet enabled_;
  PairSet queued_; ///< links under copies that nobody has waited for; only for coverage
  std::map<std::string, std::vector<Device>> contexts_;
  std::map<std::string, Memory> memory_;
  size_t blocks_ = 0;
};

/// "[gpu0, gpu2]"
std::string describeCards(const topology::Topology& machine, const std::vector<topology::CardIndex>& cards);

} // namespace zesim::proof
