#pragma once

#include <cstdint>
#include <deque>
#include <list>

namespace zesim::model {

struct Command;
class Stream;

/// The one buffer from which an engine reads the commands of all its streams, in order of submission. It cannot read
/// past a wait that has not passed. That decides only what can run: it adds nothing to a vector clock.
///
/// A wait that is sure to pass is left out, so a program that submits its signals first never meets a stall.
struct Ring {
  /// A command whose waits may never pass, and have not yet.
  struct Stall {
    Command* command;
    std::list<Stream*> parked; ///< streams whose first command came after this stall, and before the next
  };

  uint64_t entered() const { return passed + stalls.size(); }

  std::deque<Stall> stalls; ///< oldest first
  uint64_t passed = 0;
};

} // namespace zesim::model
