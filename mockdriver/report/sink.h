#pragma once

#include "mockdriver/report/finding.h"
#include "mockdriver/report/options.h"
#include "support/ze_names.h"

#include <functional>
#include <memory>
#include <span>

namespace zesim::report {

/// A command on the virtual timeline.
struct TraceSlice {
  uint64_t id = 0;
  std::string device, engine, name, detail;
  uint64_t startNs = 0, durationNs = 0;
  std::vector<uint64_t> waitedFor; ///< ids of earlier slices
};

/// Where a machine's output goes. The machine calls it with its lock held, except for callCounts and failed.
class Sink {
public:
  virtual ~Sink() = default;

  /// Whether the user has asked not to hear of the rule from this stack. `call` is the Level Zero function, if any.
  virtual bool suppresses(Rule rule, std::string_view call, const std::vector<std::string>& callers) = 0;
  /// Takes the first finding of a cause. Returns the number that `repeated` takes.
  virtual size_t add(const Finding& finding) = 0;
  /// One more finding with an earlier one's cause. `test` may be null.
  virtual void repeated(size_t finding, const std::string* test) = 0;

  /// zesim itself could not do its job, so the run must not pass. Callable from any thread, without the lock.
  virtual void failed(std::string_view text) = 0;

  /// A counter for each Function. The machine increments them in place, so they outlive a crash.
  virtual std::span<uint64_t> callCounts() = 0;
  /// A requested call fault took effect.
  virtual void faultFired(Function function, uint64_t nth) = 0;
  /// The first call from a new stack was call `nth` of its function. See CallSite.
  virtual void callSite(Function function, uint64_t nth, std::string_view key, std::string_view where,
                        std::span<const std::string> callers) = 0;

  virtual void traceSlice(const TraceSlice& slice) = 0;
  virtual void traceMemory(std::string_view device, uint64_t timeNs, uint64_t bytesInUse) = 0;

  /// True once `zesim run` is about to end the program for --timeout. Cheap enough to ask in every wait.
  virtual bool timeIsUp() const = 0;
  /// Tells the user who waits for whom; the program is not ended meanwhile. False if `describeWaits` gave nothing.
  virtual bool explainTimeOut(const std::function<std::vector<Note>()>& describeWaits) = 0;
  /// Called in the child after a fork: from here on the child reports as a process of its own. callCounts may move, and
  /// the numbers of findings lapse.
  virtual void forked(const std::string& ledgerFile) = 0;
};

/// The sink of a real process: applies suppressions, prints to stderr, and writes to the journal of `zesim run` if
/// there is one. Throws std::runtime_error.
std::unique_ptr<Sink> makeProcessSink(const Options& options);

/// Tells `zesim run`, or else stderr, that the simulator could not start, for example on a bad topology.
void reportStartFailure(std::string_view message);

} // namespace zesim::report
