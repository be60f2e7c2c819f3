#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace zesim::base {

/// Where a command stands: its stream, and its number there from 1.
struct StreamPosition {
  uint32_t stream = 0;
  uint64_t number = 0;
};

/// What is known to have happened before some point: a vector clock whose entries are runs of numbers, because
/// commands on one stream need not be ordered among themselves.
///
/// The first few streams are held by value. The rest lie in a tree whose nodes copies share, so that a program with
/// thousands of lists does not pay for them all at each command. Clocks that share nodes need one lock.
class VectorClock {
public:
  bool includes(StreamPosition position) const;
  void add(StreamPosition position);
  void join(const VectorClock& other);
  /// Likewise, but the times and `lost` stay as they are.
  void joinPositions(const VectorClock& other);

  /// May drop runs that end at or before `settled[stream]`.
  void forget(const std::vector<uint64_t>& settled);
  /// Advances `settled` over the runs that continue it, and may drop them. Of clocks that have been joined, only one
  /// may be settled, and always into the same vector.
  void settleInto(std::vector<uint64_t>& settled);

  uint64_t timeNs = 0; ///< the virtual time by which all of it has ended
  /// Commands with smaller ids were submitted before a signal or submission of the host's that this point follows.
  uint64_t lastHostAct = 0;
  /// For order between processes, on the host's monotonic clock: the latest submission or signal by any host that this
  /// point follows, and the latest signal of a shared event.
  uint64_t letGoAt = 0, signalSeen = 0;
  bool lost = false; ///< it follows work that a lost device dropped

private:
  /// The entries of one block of streams.
  class Runs {
  public:
    bool includes(StreamPosition position) const;
    void add(StreamPosition position) { add({position.stream, position.number, position.number}); }
    void join(const Runs& other);
    void forget(const std::vector<uint64_t>& settled);
    /// Returns whether all of it is settled.
    bool settleInto(std::vector<uint64_t>& settled) const;
    bool operator==(const Runs&) const = default;

  private:
    struct Run {
      uint32_t stream;
      uint64_t first, last;
      bool operator==(const Run&) const = default;
    };
    void add(Run run);

    std::vector<Run> runs_; ///< ascending, neither overlapping nor adjacent
  };
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  Runs first_;
  Tree rest_;
};

} // namespace zesim::base
