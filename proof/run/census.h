#pragma once

#include "proof/run/program.h"
#include "proof/steps/scope.h"

namespace zesim::proof {

/// Finds out after each step where device memory lies, and where it is resident.
///
/// To count everything each time would make a long scenario quadratic. So where there is much, an ordinary step gets
/// only the memory that it names or changed, and the rest is counted again when enough steps have paid for that.
class Census {
public:
  Census(Rig& rig, const Program& program) : rig_(rig), program_(program) {}

  /// `scope` is that of before the step, and `context` the one that the step acted in.
  Traffic take(const Scope& scope, const std::string& context, const Step& step, const Reply& reply,
               Violations& violations);

private:
  void askSimulator(Traffic& traffic, Violations& violations) const;

  Rig& rig_;
  const Program& program_;
  size_t stepsSinceFullCount_ = 0;
};

} // namespace zesim::proof
