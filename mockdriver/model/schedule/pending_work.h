#pragma once

#include "mockdriver/model/schedule/command.h"
#include "mockdriver/node/wait_board.h"

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <tuple>

namespace zesim::model {

/// The random schedule's source of numbers; empty under the others.
using Dice = std::function<uint64_t()>;

/// A depth-first search, through what a command waits for, for one that can run.
struct Search {
  /// A command to look at, and the others that would do as well.
  struct Step {
    enum class Among : uint8_t { Alone, Stream, Signallers };
    Command* command = nullptr;
    Among among = Among::Alone;
    uint64_t lastNumber = 0; ///< of those on the stream
    /// Set on the trail, for a holder. It tells whether the command is still pending after the lock was dropped.
    StreamPosition holder;
  };

  uint64_t id = 0;
  std::vector<Step> trail; ///< the blocked commands that led to the one found, from the goal on

  // Why it found none.
  Command* blockedByRunning = nullptr; ///< on this command, which another thread runs; valid until the lock is dropped
  std::vector<Command*> behindStalls;  ///< these commands, which have only their rings against them so far
  std::set<const Signal*> sharedSignals; ///< on these events, which another process may signal
};

/// Pending commands and what orders them, with the virtual clock. It knows what can run; the scheduler decides when.
class PendingWork {
public:
  explicit PendingWork(Memory& memory);

  /// Who takes a stream's commands. Each engine has a ring, and compute queues of low priority get another.
  enum class Taker { Engine, EngineAtLowPriority, Host };
  void open(Stream& stream, Taker taker);
  /// The stream takes no more commands. Those pending still run.
  void close(Stream& stream);

  /// Resolves the operands, and pins all that the command needs.
  Command& add(Stream& stream, RecordedCommand&& recorded, std::shared_ptr<Object> list);
  /// Runs a command that a search returned and marked as running, and removes it. May drop the lock meanwhile.
  /// `hostMayWatch`: nothing waited for it, so the host may be learning of its end by watching memory.
  void run(Command& command, bool hostMayWatch) ZESIM_NEEDS_LOCK;
  /// For a running kernel. From its first write to the host's memory, or atomic on exported memory, others may know of
  /// the work before it.
  void kernelWritesHostMemory(Command& kernel);
  void kernelTalksToProcesses(Command& kernel);
  /// Removes every command without running it or signalling anything. None may be running.
  void abandonAll();
  /// Likewise in the child of a fork. There, waits for that work pass, and all that went before counts as settled.
  void leaveAllToParent();
  /// The stream's commands that have not started will wait for no event, and run as lost work.
  void loseWorkOf(Stream& stream);

  /// If set, it is told of each operation that has run.
  std::function<void(const Command&)> meter;

  Search newSearch() { return {.id = ++lastSearch_}; }
  /// Starts a new search in place of one whose find has run since, from where that left off. So a long chain of lists
  /// is walked once, not once for each link. Null if the search has to start from the goal.
  Command* resume(Search& search);
  /// The command itself if it can run now, else one that it depends on and that can; null if there is none.
  Command* runnableFor(Command& command, Search& search);
  Command* runnableFor(Signal& signal, Search& search);
  /// Likewise for the stream's commands up to a number.
  Command* runnableFor(Stream& stream, uint64_t lastNumber, Search& search);
  /// What to run before a runnable command, or else the command itself. An earlier submission that touches the same
  /// bytes goes first: the two race, and this way the checker sees both and the program gets the data that it meant.
  Command& yieldToConflicts(Command& runnable, Search& search);
  /// Any command that can run now: the oldest, or with dice a random one. It compares only so many streams.
  Command* anyRunnable(const Dice& dice);
  /// The stall that the command is behind, if that waits for something which nobody has submitted, and the command
  /// does not. Otherwise null.
  Command* gateAheadOf(Command& command);
  /// Lets later commands go by the oldest stall of the ring.
  void passStall(Ring& ring);
  /// The pending commands that signal events shared with other processes, by id.
  const std::map<uint64_t, Command*>& sharedSignallers() const { return sharedSignallers_; }

  /// The host has seen that all of this has happened, so whatever it submits from now on comes after.
  void hostLearned(const VectorClock& clock);
  /// For a wait whose extent the program cannot name, such as a blocking free. It errs towards order.
  void hostLearnedOfAllFinished();
  void signalFromHost(Signal& signal);
  /// For a wait of the host's that has passed, before it learns anything from that.
  void checkHostWaitAgainstResets(const EventUse& wait);
  bool hostKnowsOf(StreamPosition position) const { return isSettled(position) || host_.includes(position); }
  /// Whether the position precedes every pending and future command.
  bool isSettled(StreamPosition position) const { return position.number <= settled_[position.stream]; }

  /// Streams with pending commands, in no order.
  const std::vector<std::shared_ptr<Stream>>& busyStreams() const { return busy_; }
  /// Those, and the ones with finished commands that the host may not know of.
  std::vector<std::shared_ptr<Stream>> unsettledStreams() const;
  size_t pendingCount() const { return pendingCount_; }
  /// Changes whenever a wait might have become able to end.
  uint64_t version() const { return version_; }

  /// When a command that can run, or is running, starts and ends in virtual time.
  std::pair<uint64_t, uint64_t> timesOf(const Command& command) const;
  /// Null if this process has the machine to itself.
  node::WaitBoard* waitBoard() { return waitBoard_ ? &*waitBoard_ : nullptr; }

  /// The host's virtual time. Every reading is later than the one before.
  uint64_t readClockNs();
  uint64_t hostTimeNs() const { return host_.timeNs; }

private:
  uint64_t nextCommandId() const { return lastCommand_ + 1; }
  /// Stamps the clock of a submission or a signal by the host.
  void letGo(VectorClock& clock, std::chrono::steady_clock::time_point now) const;
  /// Another process can learn of the finished command from now on, and pass that knowledge back.
  void noteSignalOut(const Command& command, node::Stamp stamp);
  void followSignalsOut(VectorClock& clock) const;
  void pinNeeds(Command& command);
  bool findsPlainMemory(const Command& command);
  void enterRing(Command& command);
  bool needsHost(Command& command);
  bool passWaits(Command& command);
  bool canRun(Command& command);
  Command* runnableFrom(Search::Step step, Search& search);
  std::optional<Search::Step> firstObstacleTo(Command& command, Search& search);
  Command* runnableForConflict(const Command& command, Search& search);
  Pinnable& accessesTo(const Storage* storage);
  void parkOrWake(Stream& stream);
  void wakeWaitersOf(Signal& signal);
  void checkWaitAgainstResets(const Command& command, const EventUse& wait);
  void resetCheckingWaits(const Command& command);
  void handOn(Command& command);
  void remove(Command& command);
  void retire(Stream& stream);

  Core& core_;
  const Memory& memory_;
  std::optional<node::WaitBoard> waitBoard_;
  /// Pinned with the offsets that pending commands read or write. Storages are hashed to them.
  struct AccessIndex : Pinnable {};
  std::array<AccessIndex, 127> accessIndex_;
  std::vector<std::shared_ptr<Stream>> busy_;
  std::list<Stream*> awake_; ///< the busy streams that are not parked on a signal
  std::map<uint64_t, Command*> sharedSignallers_;
  struct SignalOut {
    node::Stamp stamp;
    VectorClock positions; ///< that precede it, or any earlier one
  };
  std::deque<SignalOut> signalsOut_;  ///< oldest first
  std::set<uint32_t> finishedUnseen_; ///< stream numbers; see Stream::finishedUnseen
  /// Empty, with the capacity that the last command left: a program that waits after each command allocates neither.
  std::vector<Access> spareAccesses_;
  std::vector<Pin> sparePins_;
  size_t pendingCount_ = 0;
  uint64_t lastCommand_ = 0, lastSearch_ = 0, version_ = 0;

  /// All host threads count as one: their own synchronisation cannot be seen, and a false alarm is worse than a miss.
  VectorClock host_;
  std::vector<Stream*> open_;           ///< by stream number; null once retired
  std::vector<uint64_t> settled_;       ///< by stream number
  std::vector<StreamPosition> retired_; ///< stream numbers to use again, with their last positions
  struct Engine {
    uint64_t freeAtNs = 0;
    Ring ring, lowPriorityRing;
  };
  std::map<std::tuple<const Device*, uint32_t, uint32_t>, Engine> engines_;
};

} // namespace zesim::model
