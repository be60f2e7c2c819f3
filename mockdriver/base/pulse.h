#pragma once

#include <atomic>

namespace zesim::base {

/// How a running kernel is getting on. Its threads write this without the machine's lock, and timed waits read it.
struct Pulse {
  enum class State : char {
    Compiling,
    Advanced, ///< a work-group has started since a wait last looked
    Quiet,
    Polling, ///< it is quiet, and a work-group has polled memory for a while
  };

  void advanced() {
    if (state.load(std::memory_order_relaxed) != State::Advanced) // a store would contend for the cache line
      state.store(State::Advanced, std::memory_order_relaxed);
  }
  void polled() {
    State quiet = State::Quiet;
    state.compare_exchange_strong(quiet, State::Polling, std::memory_order_relaxed);
  }
  State look() {
    State seen = State::Advanced;
    state.compare_exchange_strong(seen, State::Quiet, std::memory_order_relaxed);
    return seen;
  }

  std::atomic<State> state = State::Compiling;
};

} // namespace zesim::base
