#pragma once

#include <cstdint>
#include <vector>

namespace zesim::base {

/// Where a command stands: its stream, and its number there from 1.
struct StreamPosition {
  uint32_t stream = 0;
  uint64_t number = 0;
};

/// What is known to have happened before some point: a vector clock whose entries are runs of numbers, because
/// commands on one stream need not be ordered among themselves.
class VectorClock {
public:
  bool includes(StreamPosition position) const;
  void add(StreamPosition position);
  void join(const VectorClock& other);

  /// Drops the runs that end at or before `settled[stream]`.
  void forget(const std::vector<uint64_t>& settled);
  /// Advances `settled` over the runs that continue it, and drops them.
  void settleInto(std::vector<uint64_t>& settled);

  uint64_t timeNs = 0; ///< the virtual time by which all of it has ended
  /// Commands with smaller ids were submitted before a signal or submission of the host's that this point follows.
  uint64_t lastHostAct = 0;
  bool lost = false; ///< it follows work that a lost device dropped

private:
  struct Run {
    uint32_t stream;
    uint64_t first, last;
  };
  void add(Run run);

  std::vector<Run> runs_; ///< ascending, neither overlapping nor adjacent
};

} // namespace zesim::base
