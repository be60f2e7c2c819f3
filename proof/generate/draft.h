#pragma once

#include "proof/generate/dice.h"
#include "proof/oracle/profile.h"
#include "proof/steps/scope.h"

namespace zesim::proof {

/// Copies and buffers stay small, and the chunks of a staged copy smaller still.
inline constexpr uint64_t mostMovedBytes = 3000;

/// Steps that are being generated, with the random choices that all kinds of step share.
struct Draft {
  using Entry = Scope::Entry;

  /// Adds the step, at times with a failure of the driver, and gives what it makes, if anything.
  const Entry* add(Operation operation);
  std::string newName(char prefix) { return prefix + std::to_string(++names); }

  /// Null if there is none. With a context, one in that.
  const Entry* any(Scope::Kind kind, std::string_view context = {}) const;
  /// A device of the context or, now and then, a tile of one. For zesim's adapter, also a stranger.
  Device memberOf(const std::string& context) const;
  /// Whether the topology lets each reach the other.
  bool areLinked(const Device& a, const Device& b) const;

  Dice& dice;
  const topology::Topology& machine;
  const Profile& profile;
  const std::vector<Device>& devices; ///< all that steps can name
  Scope scope;
  bool amongThreads = false;
  size_t names = 0;
  std::vector<Step> steps;
};

/// These each add a step or a few, unless the scope lacks what they need. It must hold a context.
void addAllocation(Draft& draft);
void addQueue(Draft& draft);
/// A copy, a fill or a launch, which may be ordered after earlier commands.
void addCommand(Draft& draft);
/// Commands that pass bytes on, each ordered after the last by an event, a barrier or its queue.
void addPipeline(Draft& draft);
void addBufferUse(Draft& draft);
void addThreads(Draft& draft);

/// Now and then, a failure of one of the driver's calls that the operation is likely to make.
std::optional<topology::CallFault> chooseFault(const Draft& draft, const Operation& operation);

/// Above what zesim's adapter pools.
inline constexpr uint64_t largeBytes = (uint64_t{2} << 20) + 1;

} // namespace zesim::proof
