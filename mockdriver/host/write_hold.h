#pragma once

#include "mockdriver/host/faults.h"

#include <cstddef>
#include <optional>

namespace zesim::host {

/// For its scope, a thread that writes some private pages waits. It then writes whatever is mapped there.
///
/// userfaultfd holds any thread, and with privilege system calls too. Where that is not allowed, as in most
/// containers, the pages are made read-only and the fault handler holds the writers.
class WriteHold {
public:
  enum class Means { Best, FaultHandler };

  /// The pages must be readable and writable, and are so again afterwards.
  WriteHold(std::byte* pages, uint64_t size, Means means = Means::Best);
  ~WriteHold();
  WriteHold(const WriteHold&) = delete;
  WriteHold& operator=(const WriteHold&) = delete;

private:
  std::byte* pages_;
  uint64_t size_;
  SignalsBlocked signals_; ///< a handler that wrote the pages on this thread would wait for ever
  int userfaultfd_ = -1;
  std::optional<FaultsHeld> faults_;
};

} // namespace zesim::host
