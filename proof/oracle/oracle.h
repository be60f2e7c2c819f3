#pragma once

#include "proof/oracle/coverage.h"
#include "proof/oracle/obligations.h"
#include "proof/oracle/profile.h"

namespace zesim::proof {

/// What a correct adapter does. It shares no code with any adapter or with the simulator.
class Oracle {
public:
  /// Keeps the references to the machine and the coverage, which it adds to.
  Oracle(const topology::Topology& machine, const Start& start, const Profile& profile, Coverage& coverage);

  /// Whatever a correct adapter would not have done in this step. Then the oracle follows what the adapter did.
  /// `blame` is the world's for the operation.
  Violations judge(const Operation& operation, const Blame& blame, const Reply& reply, const Traffic& traffic);
  /// The context, and all that is in it, is judged no further.
  void abandon(const std::string& context);
  /// A step is about to run with a failure of the driver.
  void expectDriverFailure() { world_.lasting.add(Condition::DriverFailure); }

  const World& world() const { return world_; }

private:
  void follow(const Operation& operation, const Reply& reply, const Traffic& traffic, bool amongThreads,
              Violations& violations);

  bool promises_;
  World world_;
  Obligations obligations_;
  CoverageCounter coverage_;
  size_t blocks_ = 0;
};

} // namespace zesim::proof
