#include "mockdriver/host/large_stack.h"

#include "mockdriver/base/range.h"
#include "mockdriver/base/thread_local.h"
#include "mockdriver/host/pages.h"
#include "support/text.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <exception>
#include <utility>

// AddressSanitizer, if the program has it, must be told of each change of stack.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" __attribute__((weak, visibility("default"))) void __sanitizer_start_switch_fiber(void**, const void*,
                                                                                            size_t);
extern "C" __attribute__((weak, visibility("default"))) void __sanitizer_finish_switch_fiber(void*, const void**,
                                                                                             size_t*);
// NOLINTEND(bugprone-reserved-identifier)

namespace zesim::host {
namespace {

using base::Range;

constexpr size_t roomNeeded = MiB, stackSize = 16 * MiB;

/// Where the stack pointer has room below it. Its end is 0 until the thread first asks.
ZESIM_THREAD_LOCAL Range roomy;

Range withRoom(const void* stack, size_t size) {
  const Range whole = base::rangeAt(stack, size);
  return {whole.begin + roomNeeded, whole.end};
}

Range roomOfThisThread() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return {1, 1};
  void* stack = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &stack, &size);
  pthread_attr_destroy(&attributes);
  return withRoom(stack, size);
}

/// Without a lock, for the sake of forks and signal handlers.
std::array<std::atomic<void*>, 64> spareStacks;

/// Null if there is no memory.
void* takeStack() {
  for (std::atomic<void*>& spare : spareStacks)
    if (void* stack = spare ? spare.exchange(nullptr) : nullptr)
      return stack;
  void* stack =
      mmap(nullptr, stackSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED)
    return nullptr;
  mprotect(stack, 16 * pageSize, PROT_NONE);
  return stack;
}

void returnStack(void* stack) {
  for (std::atomic<void*>& spare : spareStacks)
    if (void* none = nullptr; spare.compare_exchange_strong(none, stack))
      return;
  munmap(stack, stackSize);
}

struct Visit {
  const std::function<void()>& work;
  std::exception_ptr thrown;
  ucontext_t there, back;
};
ZESIM_THREAD_LOCAL Visit* startingVisit = nullptr;

__attribute__((no_sanitize("address"))) void visitStack() {
  Visit& visit = *startingVisit;
  const void* home = nullptr;
  size_t homeSize = 0;
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(nullptr, &home, &homeSize);
  try {
    visit.work();
  } catch (...) {
    visit.thrown = std::current_exception();
  }
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(nullptr, home, homeSize);
}

/// It avoids swapcontext, of which AddressSanitizer prints a warning in the program's log.
__attribute__((noinline, no_sanitize("address"))) void switchTo(void* stack, Visit& visit) {
  getcontext(&visit.there);
  visit.there.uc_stack = {.ss_sp = stack, .ss_size = stackSize};
  visit.there.uc_link = &visit.back;
  makecontext(&visit.there, visitStack, 0);
  startingVisit = &visit;

  void* fakeStack = nullptr;
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&fakeStack, stack, stackSize);
  volatile bool hasLeft = false;
  getcontext(&visit.back);
  if (!hasLeft) {
    hasLeft = true;
    setcontext(&visit.there);
  }
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(fakeStack, nullptr, nullptr);
}

} // namespace

bool stackIsLow() {
  if (roomy.end == 0)
    roomy = roomOfThisThread();
  return !roomy.contains(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
}

void onLargeStack(const std::function<void()>& work) {
  void* stack = stackIsLow() ? takeStack() : nullptr;
  if (!stack)
    return work();
  Visit visit{work};
  const Range outer = std::exchange(roomy, withRoom(stack, stackSize));
  switchTo(stack, visit);
  roomy = outer;
  returnStack(stack);
  if (visit.thrown)
    std::rethrow_exception(visit.thrown);
}

} // namespace zesim::host
