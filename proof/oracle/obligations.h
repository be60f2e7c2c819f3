#pragma once

#include "proof/oracle/world.h"
#include "proof/steps/outcome.h"

#include <set>

namespace zesim::proof {

/// What every adapter owes: the specification, where it speaks, and the point of peer access where it does not.
/// Nothing here depends on how an adapter pools memory, when it asks the driver, or what it answers to misuse.
class Obligations {
public:
  /// Before the world follows the operation. `failures` are the driver's during the step.
  static void judgeReply(const World& world, const Operation& operation, const Reply& reply,
                         const std::vector<DriverFailure>& failures, Violations& violations);
  void judgeQuestions(const World& world, const Operation& operation, const Traffic& traffic, Violations& violations);

  /// Once the world has followed. A block is complained of once, and a leak is put down to the step that made it.
  /// `everyBlock` holds pooled and buffer memory to the rule for allocations.
  void judgeBlocks(const World& world, const Blame& step, const Traffic& traffic, bool everyBlock,
                   Violations& violations);
  /// Its memory is not judged from now on.
  void abandon(const std::string& context) { abandoned_.insert(context); }

private:
  struct Asked {
    std::string context;
    Function function{};
    PeerPair pair;
    bool operator==(const Asked&) const = default;
  };
  struct BlockHistory {
    Blame madeBy;
    bool complainedOf = false;
  };

  std::vector<Asked> askedByAllocations_;
  std::map<const void*, BlockHistory> blocks_;
  std::set<std::string> abandoned_;
};

/// Whether the machine has faults or quirks that fail calls, or this call may have met memory that was only promised.
bool mayFailByItself(const topology::Topology& machine, const DriverFailure& failure);

/// "the result is UNKNOWN, not SUCCESS, from urUSMFree"
Violation wrongResult(const Reply& reply, Result expected);
/// "gpu0 -> gpu1 has atomics 2, not 1". `question` is "access" or "atomics".
Violation wrongAnswer(const World& world, const Query& query, std::string_view question, int given, int expected);

} // namespace zesim::proof
