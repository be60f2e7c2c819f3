#pragma once

#include "proof/steps/steps.h"

/// What was seen during a step.
namespace zesim::proof {

/// A call of zeDeviceCanAccessPeer or zeDeviceGetP2PProperties.
struct Question {
  Function function{};
  PeerPair pair;
  ze_result_t result{};
};

struct DriverFailure {
  Function function{};
  ze_result_t result{};
  bool injected = false;
};

/// Whether the function allocates, and so may fail because memory has run out.
inline bool allocates(Function function) {
  return function == Function::zeMemAllocDevice || function == Function::zeMemAllocHost ||
         function == Function::zeMemAllocShared;
}

/// Device memory as the driver holds it: a pool's slab, a large allocation, or a buffer's place on a card.
struct Block {
  const void* base = nullptr;
  uint64_t size = 0;
  std::string context;
  Device owner;
  std::vector<topology::CardIndex> peers; ///< the other cards on which it is resident, ascending
  std::vector<std::string> allocations;   ///< the live ones that lie in it

  bool contains(const void* address, uint64_t bytes) const {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base);
    return offset < size && bytes <= size - offset;
  }
};

/// Bytes that did not arrive. For a command that was left queued, this shows in a later step.
struct Damage {
  Operation operation;             ///< the last to write or read them
  uint64_t offset = 0;             ///< of the first wrong byte
  std::vector<Operation> upstream; ///< other commands that they may have passed through
};

/// What a peer query said.
struct Answer {
  int access = 0, atomics = 0;
  bool announced = true;             ///< the device says that it has the extension
  std::vector<std::string> breaches; ///< of the calling convention, such as a wrong size
};

/// The call that made a step fail.
struct CallFailed {
  Result result{};
  std::string name;     ///< of the result, which may be one that Result does not tell apart
  std::string function; ///< empty without Unified Runtime
};

struct Performed;

/// What the program sees.
struct Reply {
  std::optional<CallFailed> failure;
  Answer answer;
  std::vector<Damage> damage;
  std::vector<Performed> ofThreads; ///< a thread at a time

  Result result() const { return failure ? failure->result : Result::Success; }
};

struct Performed {
  Operation operation;
  Reply reply;
};

/// A scenario that speaks of a launch means it in whichever form the adapter makes it.
inline bool isKindOf(Function function, Function wanted) {
  return function == wanted || (wanted == Function::zeCommandListAppendLaunchKernel &&
                                function == Function::zeCommandListAppendLaunchKernelWithArguments);
}

/// What the driver sees.
struct Traffic {
  std::vector<Question> questions;
  std::vector<DriverFailure> failures;
  std::vector<Block> blocks; ///< after the step, by address: all of them, unless `only` is set

  /// Of the operation itself, without the writes and reads that check its bytes.
  std::vector<Function> calls;
  double seconds = 0;

  /// Set if `blocks` has only those that the step changed and those of these allocations, and names no others in them.
  std::optional<std::vector<std::string>> only;
  size_t blocksLeftOut = 0;
};

} // namespace zesim::proof
