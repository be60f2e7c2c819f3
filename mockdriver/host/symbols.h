#pragma once

#include "mockdriver/host/call.h"

#include <string>

namespace zesim::host {

/// A stack as a finding shows it.
struct Location {
  std::string place;    ///< the innermost frame that is the program's own: "make_resident (pool.cpp:88)"
  std::string runtime;  ///< the runtime function that the program's call led to: "urEnqueueUSMMemcpy in libur..."
  std::string placeKey; ///< equal for the same place in any process
  std::string key;      ///< likewise, and for the same place inside the runtime
  /// The program's own frames outside `place`, innermost first. Each is there once, so recursion adds nothing.
  std::vector<std::string> callers;
  std::vector<std::string> functions; ///< innermost first
  std::vector<std::string> sources;   ///< of `place` and `callers`, where they have lines: "/folder/pool.cpp:88"
  bool isIntelSycl = false;           ///< one of Intel's adapters made the call, for the SYCL runtime
};

/// Reads the process's symbols and debug information, on first use. Thread-safe.
Location locate(const Stack& stack);

/// Likewise for an interned stack, remembering the answer. `stack` may be null.
const Location& locateOnce(const Stack* stack);

/// Likewise for a stack of another process, which is read afresh. Its place is unknown once that has ended.
Location locateIn(uint64_t pid, const Stack& stack);

} // namespace zesim::host
