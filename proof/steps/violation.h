#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

/// What can be wrong with a step, in terms that tell one fault from another.
namespace zesim::proof {

enum class Invariant { Answer, Caching, Residency, Result, Bytes, Leak, Finding, Expectation, Crash };
inline constexpr std::array<std::string_view, 9> invariantNames = {
    "answer", "caching", "residency", "result", "bytes", "leak", "finding", "expectation", "crash"};

/// What may set a step apart from the plainest of its kind. docs/runtimes.md defines each; waiver files name them.
enum class Condition {
  NoLink,
  NoLinkBack,
  UnlinkedContext,
  PartialWrite,
  ReadElsewhere,
  UnwrittenBuffer,
  TwoDimensions,
  StoredPointers,
  OutOfOrder,
  HostMemory,
  SharedMemory,
  SubDevice,
  Integrated,
  Restricted,
  NoPooling,
  // The rest hold for all later steps too, as what goes wrong under them can show at any time.
  DriverFailure,
  Event,
  PeerEvent,
  UnlinkedEvent,
  Barrier,
  OddPattern,
  Map,
  Threads,
};
inline constexpr std::array<std::string_view, 23> conditionNames = {
    "no-link",          "no-link-back", "unlinked-context", "partial-write",  "read-elsewhere",
    "unwritten-buffer", "2d",           "stored-pointers",  "out-of-order",   "host-memory",
    "shared-memory",    "sub-device",   "integrated",       "restricted",     "no-pooling",
    "driver-failure",   "event",        "peer-event",       "unlinked-event", "barrier",
    "odd-pattern",      "map",          "threads"};

class Conditions {
public:
  void add(Condition condition, bool holds = true) { bits_[static_cast<size_t>(condition)] = has(condition) || holds; }
  void add(Conditions others) { bits_ |= others.bits_; }
  bool has(Condition condition) const { return bits_[static_cast<size_t>(condition)]; }
  bool includes(Conditions others) const { return (bits_ & others.bits_) == others.bits_; }
  /// Those that are listed from `first` on.
  Conditions from(Condition first) const {
    Conditions later;
    later.bits_ = bits_ >> static_cast<size_t>(first) << static_cast<size_t>(first);
    return later;
  }
  size_t count() const { return bits_.count(); }
  bool operator==(const Conditions&) const = default;

private:
  std::bitset<conditionNames.size()> bits_;
};

/// The step that a violation is put down to. It need not be the one in which the violation shows.
struct Blame {
  size_t action = 0; ///< position in actionNames()
  Conditions conditions;
  bool operator==(const Blame&) const = default;
};

/// A broken invariant. It is thrown where the steps cannot go on.
struct Violation {
  Invariant invariant{};
  /// What went wrong, with no name or size of the case in it. Waiver files hold these, so their wording is fixed.
  std::string symptom;
  std::string message;
  std::optional<Blame> blame; ///< nothing: the step in which it shows
};
using Violations = std::vector<Violation>;

/// Whether they differ at most in their messages. `step` takes the blame where a violation has none.
inline bool isSameFault(const Violation& a, const Violation& b, const Blame& step = {}) {
  return a.invariant == b.invariant && a.symptom == b.symptom && a.blame.value_or(step) == b.blame.value_or(step);
}

/// A violation in a run. Its blame is set.
struct Failure : Violation {
  /// Position in Scenario::steps. What goes wrong while an adapter is taken down counts against its last step.
  size_t step = 0;
};

/// The subject could not be put to the test. Any other exception in a child process is the subject's, and a crash.
struct SetupError : std::runtime_error {
  using runtime_error::runtime_error;
};

inline std::string_view nameOf(Invariant invariant) {
  return invariantNames[static_cast<size_t>(invariant)];
}

/// "failed[residency]: ..."
inline std::string describe(const Violation& violation, std::string_view verdict = "failed") {
  return std::string(verdict) + "[" + std::string(nameOf(violation.invariant)) + "]: " + violation.message;
}

} // namespace zesim::proof
