// The part of PendingWork that finds a wait and a queued reset of one event with nothing to order them. The wait may
// then pass on the signal that the reset was to clear, or miss it. Whichever of the two comes second makes the check.
// Events that other processes share are left out, since their order may come from there.

#include "mockdriver/model/schedule/pending_work.h"

#include <fmt/format.h>

#include <algorithm>

namespace zesim::model {
namespace {

/// To forget one can only hide a race.
constexpr size_t mostRememberedWaits = 16;

/// `engineOrders`: the reset went first to the same ring, and has run. A GPU keeps to that order, but does not promise
/// it.
void reportRace(const Core& core, const Object& event, const Site& wait, const Site& reset, bool engineOrders = false) {
  core.report(
      {.rule = engineOrders ? Rule::Suspicious : Rule::Race,
       .message = fmt::format("a wait for {} {}", event.name(),
                              engineOrders ? "follows its reset only because the two share an engine"
                                           : "races with its reset, so it may pass on the old signal or miss it"),
       .object = &event,
       .sites = {{"reset", reset}},
       .hint = "order the two with another event, or reset it from the host while nothing uses it",
       .at = wait});
}

void remember(Signal& signal, const Signal::PassedWait& wait) {
  std::erase_if(signal.passedWaits, [&](const Signal::PassedWait& other) {
    return other.position && wait.position ? other.position->stream == wait.position->stream
                                           : !other.position && !wait.position;
  });
  if (signal.passedWaits.size() == mostRememberedWaits)
    signal.passedWaits.erase(signal.passedWaits.begin());
  signal.passedWaits.push_back(wait);
}

/// An engine takes the waits and resets of one stream in turn, even if the list is not in order.
bool precedes(StreamPosition position, const Command& command) {
  return position.stream == command.position.stream || command.clock.includes(position);
}

} // namespace

void PendingWork::checkWaitAgainstResets(const Command& command, const EventUse& wait) {
  Signal& signal = *wait.signal;
  if (signal.counts || signal.sharedState)
    return;
  if (const auto& reset = signal.lastReset;
      reset && !isSettled(reset->position) && !precedes(reset->position, command) &&
      &wait == &command.recorded.waits.back()) // a further wait might still bring the order
    reportRace(core_, *wait.event, command.recorded.site, reset->site,
               reset->ring && reset->ring == command.stream->ring && reset->command < command.id);
  remember(signal, {.position = command.position, .site = command.recorded.site});
}

void PendingWork::checkHostWaitAgainstResets(const EventUse& wait) {
  Signal& signal = *wait.signal;
  if (signal.counts || signal.sharedState)
    return;
  if (const auto& reset = signal.lastReset; reset && !hostKnowsOf(reset->position))
    reportRace(core_, *wait.event, here(), reset->site);
  if (signal.pendingResets != 0) // any other is submitted after this
    remember(signal, {.endedAt = node::stampOf(), .site = here()});
}

void PendingWork::resetCheckingWaits(const Command& command) {
  const EventUse& reset = command.recorded.reset;
  Signal& signal = *reset.signal;
  for (const Signal::PassedWait& wait : signal.passedWaits)
    if (!command.clock.lost && (wait.position ? !isSettled(*wait.position) && !precedes(*wait.position, command)
                                              : command.clock.letGoAt < wait.endedAt))
      reportRace(core_, *reset.event, wait.site, command.recorded.site);
  const std::optional<Signal::DoneReset> last =
      signal.state().isSet != 0
          ? Signal::DoneReset{command.position, command.id, command.stream->ring, command.recorded.site}
          : signal.lastReset;
  signal.reset();
  signal.lastReset = last;
}

} // namespace zesim::model
