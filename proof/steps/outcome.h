#pragma once

#include "proof/steps/steps.h"

#include <array>

/// What was seen during a step, and what can be wrong with it.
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

/// Device memory as the driver holds it: a pool's slab, a large allocation, or a buffer's place on a card.
struct Block {
  const void* base = nullptr;
  uint64_t size = 0;
  std::string context;
  Device owner;
  std::vector<topology::CardIndex> peers; ///< the other cards on which it is resident, ascending
  std::vector<std::string> allocations;   ///< the live ones that lie in it
};

/// A copy or move whose bytes did not arrive. For a copy that was left queued, this shows in a later step.
struct Damage {
  Operation operation;
  uint64_t offset = 0; ///< of the first wrong byte
};

struct Outcome {
  Result result = Result::Success;
  int access = 0, atomics = 0;
  std::vector<Question> questions;
  std::vector<DriverFailure> failures;
  std::vector<Damage> damage;
  std::vector<Block> blocks; ///< all of them, after the step

  /// Of the operation itself, without the writes and reads that check its bytes.
  std::vector<Function> calls;
  double seconds = 0;
};

enum class Invariant { Answer, Caching, Residency, Result, Bytes, Leak, Finding, Expectation, Crash };
inline constexpr std::array<std::string_view, 9> invariantNames = {
    "answer", "caching", "residency", "result", "bytes", "leak", "finding", "expectation", "crash"};

/// Thrown by whatever sees an invariant broken.
struct Violation {
  Invariant invariant{};
  std::string message;
};

/// "failed[residency]: ..."
inline std::string describe(const Violation& violation) {
  return "failed[" + std::string(invariantNames[static_cast<size_t>(violation.invariant)]) + "]: " + violation.message;
}

/// Situations that random steps have to reach for the properties to mean anything.
enum class Rarity {
  OneWayLinkUsed,
  EnableAfterAllocation,
  EnableOverPooledMemory,
  Rollback,
  DisableWithQueuedCopy,
  QuestionRepeatedAfterFailure,
  LinkCondemned,
  CorruptedBytes,
  DirectCopy,
  StagedCopy,
  BufferChangedCard,
  TileSharesResidency,
};
inline constexpr std::array<std::string_view, 12> rarityNames = {
    "one-way link used",          "enable after allocation",
    "enable over pooled memory",  "rollback",
    "disable with a copy queued", "failed query asked again",
    "lying link condemned",       "bytes corrupted by a link",
    "direct copy over a link",    "copy through the host",
    "buffer changed card",        "disable beside an enabled tile"};

/// How many steps met each Rarity.
using Coverage = std::array<uint64_t, rarityNames.size()>;

} // namespace zesim::proof
