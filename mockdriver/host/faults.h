#pragma once

#include <csignal>
#include <cstdint>

/// The SIGSEGV handler. It looks at a fault, then lets it go where it would have gone.
namespace zesim::host {

/// `observe` runs inside the handler, on the thread that faulted.
void observeFaults(void (*observe)(uintptr_t address, bool isWrite));

/// Puts the handler in front of any that the program has installed. Throws std::runtime_error if it cannot.
void keepFaultHandlerInFront();
/// For a handler: lets the signal go where it would have gone under the earlier action.
void passOn(const struct sigaction& previous, int signal, siginfo_t* info, void* context);

/// While one lives, a thread that faults on protected pages waits for its end, and then tries again. Throws as
/// keepFaultHandlerInFront does.
class FaultsHeld {
public:
  FaultsHeld();
  ~FaultsHeld();
  FaultsHeld(const FaultsHeld&) = delete;
  FaultsHeld& operator=(const FaultsHeld&) = delete;
};

/// Blocks the program's signals in this thread for a scope. A thread that starts meanwhile inherits that.
class SignalsBlocked {
public:
  SignalsBlocked();
  ~SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

private:
  sigset_t previous_{};
};

} // namespace zesim::host
