#include "mockdriver/check/waits.h"

#include "mockdriver/check/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::check {
namespace {

using namespace model;

constexpr size_t maxStreamsShown = 32;
constexpr std::chrono::seconds longestPauseInPolling{2};

std::string describeEvent(const EventUse& use) {
  const Signal& signal = *use.signal;
  if (signal.clock.lost)
    return fmt::format("{}, whose work was lost with its device", use.event->name());
  if (!signal.signallers.empty()) {
    const Command& signaller = *signal.signallers.front();
    return fmt::format("{}, which a {} on {} is to signal", use.event->name(), signaller.recorded.name(),
                       signaller.stream->name);
  }
  return fmt::format("{}, which {}", use.event->name(),
                     signal.sharedState ? "another process may signal" : "no submitted work signals");
}

std::string describeGoal(const HostWait& wait) {
  if (wait.event)
    return describeEvent(wait.event);
  return wait.stream ? "the work on " + wait.stream->name : "the work that uses " + wait.memory->name();
}

bool isInCpuCopy(const HostWait& wait) {
  const bool copies = wait.site.function == Function::zeCommandListAppendMemoryCopy ||
                      wait.site.function == Function::zeCommandListAppendMemoryCopyFromContext;
  return copies && !(wait.stream && wait.stream->synchronous);
}

std::string describeState(const Command& command) {
  if (command.running)
    return "is running";
  if (const Command* stall = command.blockerInRing(); stall && stall->stream != command.stream)
    return fmt::format("is queued behind a wait of {}, which was submitted earlier to the same engine",
                       stall->stream->name);
  for (size_t i = command.waitsPassed; i < command.recorded.waits.size(); ++i)
    if (const EventUse& wait = command.recorded.waits[i]; !wait.signal->hasReached(wait.submission))
      return "waits for " + describeEvent(wait);
  if (command.recorded.operation && command.stream->device.card.faultIsDue(topology::DeviceFault::Behaviour::Hangs))
    return "never completes (a fault in the topology)";
  return "is ready to run";
}

} // namespace

std::vector<base::Note> describeWaits(const Machine& machine) {
  std::vector<base::Note> notes;
  for (const HostWait* wait : machine.scheduler.waits.blocked())
    notes.push_back(
        {"host",
         fmt::format("{} waits for {}{}", describe(wait->site), describeGoal(*wait),
                     isInCpuCopy(*wait) ? "; the driver makes a small copy of malloc memory inside the append" : "")});
  const VainPolls& polls = machine.scheduler.waits.vainPolls();
  if (polls.count != 0 && Clock::now() - polls.endedAt < longestPauseInPolling)
    notes.push_back(
        {"host", fmt::format("{} keeps polling {}", describe(polls.latest.site), describeGoal(polls.latest))});

  auto streams = machine.scheduler.work.busyStreams();
  std::ranges::sort(streams, {}, [](const std::shared_ptr<Stream>& stream) { return stream->pending.front().id; });
  for (size_t i = 0; i < std::min(streams.size(), maxStreamsShown); ++i) {
    const Stream& stream = *streams[i];
    // An out-of-order stream is stuck at its first wait, even if something before that could still run.
    const Command& front = stream.pending.front();
    const Command* holder = stream.holders.empty() ? nullptr : stream.holders.front();
    for (const Command* command :
         {&front, holder != &front && holder && !holder->recorded.followsEarlier ? holder : nullptr})
      if (command)
        notes.push_back({"device", fmt::format("{}, {}", describe(*command), describeState(*command))});
  }
  if (streams.size() > maxStreamsShown)
    notes.push_back(
        {"device", fmt::format("and {} more lists and queues have work", streams.size() - maxStreamsShown)});
  return notes;
}

} // namespace zesim::check
