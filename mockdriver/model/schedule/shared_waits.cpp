// The part of HostWaits that finds a deadlock between processes.

#include "mockdriver/model/schedule/host_waits.h"

#include <algorithm>

namespace zesim::model {
namespace {

node::EventKey keyOf(const Signal& signal) {
  const auto offset = static_cast<uint64_t>(reinterpret_cast<std::byte*>(signal.sharedState) - signal.file->contents());
  return signal.file->inode() << 32 ^ offset;
}

} // namespace

std::vector<node::Tenant> HostWaits::deadlockedWithOthers(HostWait& wait, Clock::time_point now) {
  node::WaitBoard* board = work_.waitBoard();
  const Clock::time_point lastLook = wait.nextLook;
  const bool isStuck = board && isAtStandstill(wait, now);
  if (!board || wait.nextLook == lastLook)
    return {};

  // A queued signal may be held back by an event that no host thread here is waiting for.
  Search search = work_.newSearch();
  const auto canGoOn = [&](HostWait* other) { return isOver(*other) || runnableFor(*other, search); };
  const auto canSignal = [&](const auto& entry) { return work_.runnableFor(*entry.second, search) != nullptr; };
  if (!isStuck || std::ranges::any_of(blocked_, canGoOn) || std::ranges::any_of(work_.sharedSignallers(), canSignal) ||
      runnableForHostFunction(search)) {
    board->withdraw();
    return {};
  }

  node::WaitBoard::Standstill standstill{.state = *wait.standstill, .seenAt = node::stampOf(now)};
  for (const Signal* signal : search.sharedSignals)
    standstill.awaited.push_back(keyOf(*signal));
  for (const auto& entry : work_.sharedSignallers())
    standstill.queued.push_back(keyOf(*entry.second->recorded.signal.signal));
  return board->post(standstill);
}

} // namespace zesim::model
