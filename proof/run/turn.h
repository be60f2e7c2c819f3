#pragma once

#include "proof/clients/tap.h"

namespace zesim::proof {

/// What a step is performed with.
struct Turn {
  Tap* tap = nullptr; ///< null among threads, whose calls cannot be told apart
  std::optional<topology::CallFault> fault;
  Reply reply;

  /// Opens the window in which the step's fault applies and its calls are counted.
  Tap::Window window() const { return {tap, fault}; }

  /// For steps that go on after a failure. The first is the step's.
  template <class Call>
  void attempt(const Call& call) {
    try {
      call();
    } catch (const CallFailed& failure) {
      if (!reply.failure)
        reply.failure = failure;
    }
  }
};

} // namespace zesim::proof
