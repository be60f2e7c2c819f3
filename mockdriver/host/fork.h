#pragma once

namespace zesim::host {

/// The parts that a fork must find at rest, in the order of their locks: a thread that holds one may take only later
/// ones.
enum class ForkStage { Machine, Symbols, Kernels };

struct ForkHandlers {
  void (*before)();            ///< takes the part's lock
  void (*after)(bool inChild); ///< releases it; later stages have already done so
};

/// The driver's one use of pthread_atfork, whose own order would be that in which the parts happened to start.
/// `handlers` must never be destroyed. Callable with the lock of any earlier stage held.
void onFork(ForkStage stage, const ForkHandlers& handlers);

} // namespace zesim::host
