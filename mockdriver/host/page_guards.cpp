#include "mockdriver/host/page_guards.h"

#include "mockdriver/base/worker_name.h"
#include "mockdriver/host/call.h"
#include "mockdriver/host/faults.h"
#include "mockdriver/host/threads.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <span>
#include <thread>
#include <utility>

// The handlers allocate nothing: the fault may have been inside malloc.
namespace zesim::host {
namespace {

using base::Range;

/// To see the next access to a page too, the thread runs one instruction and then closes the page again. That takes
/// microseconds, so it is done for only so many accesses under one guard, and in all. Later ones leave the page open.
constexpr uint32_t stepsForGuard = 512, stepsInAll = 50'000;
constexpr uint32_t faultsForGuard = stepsForGuard + 32;
constexpr size_t recentAccesses = 8; ///< among which a repeat is looked for
constexpr greg_t trapFlag = 0x100;

struct Guard {
  Range pages;
  Permission allowed;
  uint32_t faults;
};

class SpinLock {
public:
  void lock() {
    while (taken_.exchange(true, std::memory_order_acquire))
      std::this_thread::yield();
  }
  void unlock() { taken_.store(false, std::memory_order_release); }

private:
  std::atomic<bool> taken_ = false;
};

SpinLock spinLock; ///< guards all below. Outside a handler, it is held with signals blocked.
std::array<Guard, 256> guards;
std::atomic<size_t> guardCount = 0;
std::atomic<uint64_t> lifted = 0;
std::array<GuardedAccess, 4096> accesses;
std::atomic<uint64_t> accessCount = 0;
uint32_t stepsLeft = stepsInAll;
struct sigaction earlierTrapAction;

ZESIM_THREAD_LOCAL uint64_t liftedAtLastRetry = 0;
ZESIM_THREAD_LOCAL std::array<uintptr_t, 4> openForStep{}; ///< pages; an instruction may need several

void protect(Range pages, Permission allowed) {
  mprotect(reinterpret_cast<void*>(pages.begin), pages.size(), protectionOf(allowed));
}

Guard* guardOver(Range range) {
  const auto live = std::span(guards).first(guardCount);
  const auto found = std::ranges::find_if(live, [&](const Guard& guard) { return guard.pages.overlaps(range); });
  return found != live.end() ? &*found : nullptr;
}

void lift(Guard& guard) {
  ++lifted;
  protect(guard.pages, Permission::ReadWrite);
  guard = guards[--guardCount];
}

void onTrap(int signal, siginfo_t* info, void* context) {
  if (openForStep[0] == 0)
    return passOn(earlierTrapAction, signal, info, context);
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~trapFlag;
  const int error = errno;
  const std::lock_guard lock(spinLock);
  for (const uintptr_t page : std::exchange(openForStep, {}))
    if (const Guard* guard = guardOver({page, page + 1}))
      protect({page, page + pageSize}, guard->allowed);
  errno = error;
}

void installTrapHandler() {
  static const bool traced = isTraced(); // a debugger takes the traps for its own
  struct sigaction action{};
  sigaction(SIGTRAP, nullptr, &action);
  stepsLeft = traced ? 0 : stepsLeft;
  if (stepsLeft == 0 || action.sa_sigaction == onTrap)
    return;
  if (static bool installed = false; std::exchange(installed, true)) { // the program's handler might pass traps back
    stepsLeft = 0;
    return;
  }
  earlierTrapAction = action;
  action.sa_sigaction = onTrap;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(SIGTRAP, &action, nullptr);
}

bool isSimulatorAtWork() {
  char name[16]{};
  prctl(PR_GET_NAME, name);
  return Call::current() != nullptr || std::strcmp(name, base::workerName().data()) == 0;
}

void note(GuardedAccess access) {
  for (uint64_t back = 1; !access.isWrite && back <= std::min<uint64_t>(recentAccesses, accessCount); ++back)
    if (GuardedAccess& earlier = accesses[(accessCount - back) % accesses.size()];
        earlier.address == access.address && earlier.frames == access.frames)
      earlier.isRepeated = access.isRepeated = true;
  accesses[accessCount++ % accesses.size()] = access;
}

} // namespace

void guardPages(Range pages, Permission allowed) {
  const SignalsBlocked blocked;
  keepFaultHandlerInFront();
  const std::lock_guard lock(spinLock);
  installTrapHandler();
  while (Guard* other = guardOver(pages)) {
    if (other->pages.covers(pages) && other->allowed <= allowed && other->faults == 0)
      return;
    pages = {std::min(pages.begin, other->pages.begin), std::max(pages.end, other->pages.end)};
    allowed = std::min(allowed, other->allowed);
    *other = guards[--guardCount];
  }
  if (guardCount == guards.size())
    return;
  guards[guardCount++] = {pages, allowed, 0};
  protect(pages, allowed);
}

void liftGuards(Range range) {
  if (guardCount == 0)
    return;
  const SignalsBlocked blocked;
  const std::lock_guard lock(spinLock);
  while (Guard* guard = guardOver(range))
    lift(*guard);
}

std::vector<GuardedAccess> guardedAccessesSince(std::chrono::steady_clock::time_point time) {
  std::vector<GuardedAccess> found;
  if (accessCount == 0)
    return found;
  const SignalsBlocked blocked;
  for (uint64_t back = 1, newest = accessCount; back <= std::min<uint64_t>(newest, accesses.size()); ++back) {
    std::unique_lock lock(spinLock);
    const GuardedAccess access = accesses[(newest - back) % accesses.size()];
    lock.unlock();
    if (access.time <= time)
      break;
    found.push_back(access);
  }
  std::ranges::reverse(found);
  return found;
}

void forgetGuards() {
  spinLock.unlock(); // another thread of the parent may have had it
  liftGuards(base::everywhere);
  accessCount = 0;
}

bool passGuard(uintptr_t address, bool isWrite, ucontext_t& context) {
  if (guardCount == 0 && lifted == liftedAtLastRetry)
    return false;
  const int error = errno;
  const SignalsBlocked blocked;
  GuardedAccess access{.address = address, .isWrite = isWrite};
  const bool isOwn = isSimulatorAtWork();
  if (!isOwn)
    interruptedStack(access.frames);

  const std::lock_guard lock(spinLock);
  Guard* guard = guardOver({address, address + 1});
  if (!guard) // it may have been lifted since; a true fault comes again
    return std::exchange(liftedAtLastRetry, lifted.load()) != lifted;
  const uintptr_t page = address / pageSize * pageSize;
  const auto slot = std::ranges::find(openForStep, 0);
  access.wasLastSeen = ++guard->faults > stepsForGuard || stepsLeft == 0 || slot == openForStep.end() ||
                       sigismember(&context.uc_sigmask, SIGTRAP) != 0;
  access.time = std::chrono::steady_clock::now();
  if (!isOwn)
    note(access);
  if (isOwn || guard->faults > faultsForGuard) {
    lift(*guard);
  } else {
    protect({page, page + pageSize}, Permission::ReadWrite);
    if (!access.wasLastSeen) {
      --stepsLeft;
      *slot = page;
      context.uc_mcontext.gregs[REG_EFL] |= trapFlag;
    }
  }
  errno = error;
  return true;
}

} // namespace zesim::host
