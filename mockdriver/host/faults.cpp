#include "mockdriver/host/faults.h"

#include "mockdriver/base/thread_local.h"
#include "mockdriver/host/page_guards.h"

#include <pthread.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace zesim::host {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

/// One installation of the handler. A program's handler may pass faults on to the one that it replaced, so going in
/// front of it takes another function: the same one would send a fault round for ever. None is ever removed, since a
/// thread may have faulted and not yet reached its handler.
struct Layer {
  struct sigaction previous;
  void (*observe)(uintptr_t, bool);
};
std::array<Layer, 16> layers;
size_t layersUsed = 0;
std::mutex installing;

std::atomic<uint64_t> holdsBegun = 0, holdsEnded = 0;
ZESIM_THREAD_LOCAL uint64_t holdsAtLastRetry = 0;

/// Whether a hold may have caused this thread's fault; if so, it has ended on return. A true fault comes again, and
/// gets no second try.
bool outwaitHolds() {
  const uint64_t begun = holdsBegun;
  if (std::exchange(holdsAtLastRetry, begun) == begun)
    return false;
  const int error = errno;
  for (constexpr timespec pause{.tv_nsec = 100'000}; holdsEnded != holdsBegun;)
    nanosleep(&pause, nullptr);
  errno = error;
  return true;
}

void handle(const Layer& layer, int signal, siginfo_t* info, void* context) {
  constexpr greg_t writeBit = 2; // in the x86 page fault code
  auto& interrupted = *static_cast<ucontext_t*>(context);
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  const bool isWrite = (interrupted.uc_mcontext.gregs[REG_ERR] & writeBit) != 0;
  if (info->si_code == SEGV_ACCERR && (outwaitHolds() || passGuard(address, isWrite, interrupted)))
    return;
  if (layer.observe && info->si_code > 0)
    layer.observe(address, isWrite);
  passOn(layer.previous, signal, info, context);
}

template <size_t layer>
void onFault(int signal, siginfo_t* info, void* context) {
  handle(layers[layer], signal, info, context);
}

constexpr auto handlers = []<size_t... layer>(std::index_sequence<layer...>) {
  return std::array<Handler, sizeof...(layer)>{onFault<layer>...};
}(std::make_index_sequence<layers.size()>());

void install(void (*observe)(uintptr_t, bool)) {
  const std::lock_guard lock(installing);
  struct sigaction current{};
  sigaction(SIGSEGV, nullptr, &current);
  if (!observe && std::ranges::count(handlers, current.sa_sigaction) != 0)
    return;
  size_t index = 0;
  while (index < layersUsed &&
         (layers[index].previous.sa_sigaction != current.sa_sigaction || layers[index].observe != observe))
    ++index;
  if (index == layers.size())
    throw std::runtime_error("the program has installed too many SIGSEGV handlers");
  if (index == layersUsed)
    layers[layersUsed++] = {current, observe};
  struct sigaction action{};
  action.sa_sigaction = handlers[index];
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
}

} // namespace

void passOn(const struct sigaction& previous, int signal, siginfo_t* info, void* context) {
  if (previous.sa_handler == SIG_IGN && info->si_code <= 0)
    return;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal); // delivered when this handler returns
    return;
  }
  if ((static_cast<unsigned>(previous.sa_flags) & SA_RESETHAND) != 0)
    std::signal(signal, SIG_DFL);
  if ((previous.sa_flags & SA_SIGINFO) != 0)
    previous.sa_sigaction(signal, info, context);
  else
    previous.sa_handler(signal);
}

void keepFaultHandlerInFront() {
  install(nullptr);
}

void observeFaults(void (*observe)(uintptr_t, bool)) {
  install(observe);
}

FaultsHeld::FaultsHeld() {
  keepFaultHandlerInFront();
  ++holdsBegun;
}

FaultsHeld::~FaultsHeld() {
  ++holdsEnded;
}

SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous_);
}

SignalsBlocked::~SignalsBlocked() {
  pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

} // namespace zesim::host
