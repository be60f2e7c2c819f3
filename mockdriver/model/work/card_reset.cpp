#include "mockdriver/model/work/card_reset.h"

#include <fmt/core.h>

namespace zesim::model {
namespace {

/// Nothing can stop a running kernel, so a reset gives it this long.
constexpr uint64_t runningKernelTimeoutNs = 1'000'000'000;

void warnOfLoss(const Core& core, const Device& whole, const std::vector<std::shared_ptr<Stream>>& busy) {
  const Card& card = whole.card;
  if (card.isLost() || card.faultIsDue(topology::DeviceFault::Behaviour::Hangs))
    return;
  if (!busy.empty() || whole.bytesInUse() != 0)
    core.report({.rule = Rule::Suspicious,
                 .message = fmt::format("{} is reset while this process has {} on it", card.name,
                                        busy.empty() ? "memory" : "pending work"),
                 .hint = "a reset drops pending work, and on a real card the contents of device memory too"});
}

} // namespace

ze_result_t resetCard(Scheduler& scheduler, const Device& whole, bool force) {
  Core& core = scheduler.core;
  if (!force && !core.ledger.otherUsers(whole.place()).empty())
    return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;

  std::vector<std::shared_ptr<Stream>> busy = scheduler.work.busyStreams();
  std::erase_if(busy, [&](const std::shared_ptr<Stream>& stream) { return &stream->device.card != &whole.card; });
  warnOfLoss(core, whole, busy);
  for (const std::shared_ptr<Stream>& stream : busy)
    scheduler.work.loseWorkOf(*stream);
  core.ledger.reset(whole.card.index);
  for (const std::shared_ptr<Stream>& stream : busy)
    if (scheduler.waits.wait(*stream, runningKernelTimeoutNs) == ZE_RESULT_NOT_READY)
      return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
  return ZE_RESULT_SUCCESS;
}

} // namespace zesim::model
