#pragma once

#include "tests/oracle/history.h"

#include <set>

namespace zesim::oracle {

/// A mistake that the program has made so far.
struct Mistake {
  /// When zesim must have reported it by now. It always may.
  enum class Due { No, UnderLate, Always };
  std::vector<std::string_view> rules; ///< any one of them will do
  Due due = Due::No;
  bool needsKernelRaces = false; ///< it is due only with that option
};

/// What a step must do, under any schedule.
struct Expectation {
  enum class Result { Success, NotReady, Failure };
  Result result = Result::Success;
  std::vector<std::optional<uint8_t>> bytes; ///< that a read gives, where they are defined
  std::vector<Mistake> mistakes;
};

/// Judges a program by docs/rules.md, step by step. It shares no code with the simulator, and knows nothing of when
/// commands run beyond what the page says of the `late` schedule.
class Oracle {
public:
  Oracle();

  /// The oracle after one more step. Nothing if the step has no single right outcome, as a second signal of an event
  /// has not, or if it breaks a rule that is not judged here.
  std::optional<Oracle> after(const Step& step) const;

  /// Of the latest step.
  const Expectation& expectation() const { return expectation_; }
  /// The rare situations that the program has reached.
  const std::set<std::string_view>& situations() const { return situations_; }

private:
  struct Unjudgeable {};
  static void require(bool isJudgeable);

  struct PageState {
    std::optional<Location> start; ///< if it is mapped
    bool startsMapping = false;
    Actions users;
  };
  struct BufferState {
    enum class Life { Unopened, Live, Freed, FreedLater };
    Life life = Life::Live;
    Actions users;       ///< that name it
    Actions hiddenUsers; ///< that only touch it
    std::array<PageState, pageCount> pages;
    std::bitset<lists.size()> recordedIn;
  };
  struct ListState {
    std::optional<size_t> ring; ///< none for the host
    Actions submitted;          ///< to it, or from it if it is a regular list
    Actions holders;            ///< what the next command follows in any case
    Actions fenced;             ///< the end of the latest submission with the queue's fence
    Actions end;                ///< the last command of a regular list's latest run
    std::vector<Command> recorded;
    bool hasBarrierOrWait = false; ///< since its last copy on the CPU
    bool closed = false;
    bool sawUnmap = false; ///< in a reservation that it had recorded
  };
  struct EventState {
    size_t signal = 0;
    Actions resetBy; ///< the command that began this life of it, if one did
    Actions users;
    bool destroyed = false;
  };
  /// A mistake that only comes to light when one of the actions in `shownBy` runs, if that is not empty.
  struct Made {
    Mistake mistake;
    Actions shownBy;
  };

  // submission.cpp
  void take(const Append& step);
  void take(const Execute& step);
  void run(size_t list);
  void copyOnCpu(const Command& command, const List& list, ListState& state);
  void submit(const Command& command, ListState& stream, bool followsEarlier, bool holdsLater);
  size_t add(Action action, ListState& stream, bool followsEarlier, bool holdsLater);
  void addWait(const std::vector<size_t>& events, ListState& stream);
  void signal(size_t event, size_t action);
  void requireWellFormed(const Command& command, const List& list) const;
  bool namesFreedMemory(const Command& command) const;
  Location locate(Address address, size_t extra) const;
  std::vector<Store> storesOf(const Command& command) const;
  void noteUse(const Command& command, Address address, size_t action);

  // host.cpp
  void take(const Await& step);
  void take(const HostSignal& step);
  void take(const HostReset& step);
  void take(const HostWrite& step);
  void take(const HostRead& step);
  void take(const OpenAlias& step);
  void take(const Map& step);
  void take(const SetAccess& step);
  void await(const Actions& goal, bool polls);
  void letRun(const Actions& goal);
  size_t addHostAction(Action action);
  EventState& poolEventForHost(size_t event);
  void requireMapped(Pages pages) const;

  // releases.cpp
  void take(const Renew& step);
  void take(const DestroyEvent& step);
  void take(const Free& step);
  void take(const Unmap& step);
  bool releaseList(const Actions& commands, const ListState& stream, std::string_view situation);
  void freeBlocking(const BufferState& buffer);
  bool release(const Actions& users, const Actions& certainUsers, std::string_view situation);

  // oracle.cpp
  Mistake::Due pendingIs(const Actions& actions) const;
  void fail(std::string_view rule);
  void judgeRaces();
  Mistake::Due changedSourceIsDue(size_t write, size_t copy) const;
  void reach(std::string_view situation, bool isReached = true);

  History history_;
  std::array<BufferState, buffers.size()> buffers_;
  std::array<ListState, lists.size()> lists_;
  std::array<EventState, eventCount> events_;
  std::array<Actions, 2 * engineCount> waitsInRing_;

  // What each action is. A marker is a command that touches no memory.
  Actions markers_, transfers_, regions_, kernels_, hiddenKernels_, hostWrites_, hostSignals_;

  Actions seen_;        ///< the host knows that these have happened
  Actions perhapsSeen_; ///< zesim may think so of these too
  Actions perhapsRun_;  ///< under `late`, no others have run
  /// The copies that had not run under `late` when the host wrote new values to their source.
  Actions overtaken_;
  std::array<Actions, maxActions> seenAtSubmission_;

  std::vector<Made> made_;
  bool isOver_ = false; ///< a mistake has left the rest undefined
  Expectation expectation_;
  std::set<std::string_view> situations_;
};

} // namespace zesim::oracle
