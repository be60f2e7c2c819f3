#include "mockdriver/model/schedule/time_out.h"

#include <algorithm>

namespace zesim::model {
namespace {

using namespace std::chrono_literals;
using State = base::Pulse::State;
using Seconds = std::chrono::duration<double>;

/// The device has worked since the submission. So much of that time is put down to the simulator, and does not count.
constexpr auto submissionCost = 2ms;
/// Short commands may overrun by this much, so that a tiny time-out gives the same result in every run.
constexpr auto shortCommandSlack = 100us;

// A kernel's virtual time knows nothing of its loops, so the time that it takes here has a say too.
/// How many times faster than the host a device may run a whole kernel, and one work-group.
constexpr double kernelSpeedUp = 10'000, groupSpeedUp = 32;
/// Bounds of the time for one work-group. A kernel that polls memory gets the least.
constexpr Seconds leastForGroup = 200ms, mostForGroup = 10s;

} // namespace

bool TimeOut::covers(const Command& command) {
  const auto [startNs, endNs] = work_.timesOf(command);
  firstStartNs_ = std::min(firstStartNs_, startNs);
  firstSubmission_ = std::min(firstSubmission_, command.submittedAt);
  const bool isLong = command.recorded.operation && command.recorded.operation->isLong;
  const Clock::duration headStart = std::max<Clock::duration>(began_ - firstSubmission_ - submissionCost, 0ns);
  return endNs - firstStartNs_ <=
         static_cast<uint64_t>((length_ + headStart + (isLong ? 0us : shortCommandSlack)) / 1ns);
}

bool TimeOut::staysFor(Command& running, Clock::time_point now) {
  const Operation* operation = running.recorded.operation.get();
  if (!operation || !covers(running))
    return false;
  // A transfer always ends. What has no operands is the program's own code, which runs at its real speed.
  return operation->isKernel ? mayStillEnd(running, now) : !operation->operands.empty();
}

bool TimeOut::mayStillEnd(Command& launch, Clock::time_point now) const {
  const State state = launch.pulse.look();
  if (state == State::Compiling)
    return true;
  if (state == State::Advanced)
    launch.lastAdvance = now;
  const Seconds forGroup = state == State::Polling
                               ? leastForGroup
                               : std::clamp<Seconds>(length_ * groupSpeedUp, leastForGroup, mostForGroup);
  return now - launch.lastAdvance < forGroup && now - began_ < length_ * kernelSpeedUp;
}

} // namespace zesim::model
