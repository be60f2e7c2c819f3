#pragma once

#include "mockdriver/topology/release.h"
#include "support/roles.h"
#include "support/ze_names.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// A machine as a plain value: what a topology file says, validated, with its shorthands expanded.
namespace zesim::topology {

/// Position of a card in Topology::cards.
using CardIndex = uint32_t;

inline constexpr size_t maxDevices = 256; ///< cards of a machine
inline constexpr uint32_t maxTiles = 4;   ///< of a card

struct IpVersion {
  uint32_t architecture = 0, release = 0, revision = 0;
  /// The form that ze_device_ip_version_ext_t reports.
  uint32_t packed() const { return architecture << 22 | release << 14 | revision; }
  bool operator==(const IpVersion&) const = default;
};

enum class MemoryType { Ddr5, Gddr6, Hbm2 };

/// What a mutable list can change in a launch. `Shape` is its sizes, offset and events.
enum class MutableCommands { None, Shape, All };

/// The properties that go with a generation of GPUs. Sizes are in bytes.
struct GenerationProperties {
  MemoryType memoryType = MemoryType::Gddr6;
  uint32_t maxGroupSize = 0; ///< work-items
  uint32_t timestampBits = 0, kernelTimestampBits = 0;
  uint32_t maxComputeEngines = 1;  ///< the most that ZEX_NUMBER_OF_CCS can give a tile
  bool ccsByCard = false;          ///< ZEX_NUMBER_OF_CCS is a list of CARD:COUNT, not one count
  bool flatHierarchy = false;      ///< ZE_FLAT_DEVICE_HIERARCHY is FLAT unless set
  bool hostAtomics = false;        ///< kernels may use atomics on host allocations
  bool checksAtomics = false;      ///< its page tables say where atomics are allowed, and any other faults
  bool wideOffsets = false;        ///< kernels reach 4 GiB and more past a pointer argument without a build flag
  bool convertsPoolEvents = false; ///< a pool event becomes counter-based when an in-order immediate list signals it
  bool relaxedOrdering = false;    ///< an immediate list's waiting commands let others on their engine pass
  bool deferredBacking = false;    ///< see Topology::defersBacking
  bool graphs = false;             ///< it says that it can record and replay graphs
  bool images = false;
  bool narrowShuffles = false; ///< a kernel that shuffles, and requires no size, gets sub-groups of at most 16
  uint32_t matrixColumns = 0;  ///< of a tile of its matrix engines; 0 if it has none
  MutableCommands mutableCommands = MutableCommands::None;
  /// An immediate list copies up to this much from, and to, malloc memory on the CPU, inside the append.
  uint64_t cpuCopyToDevice = 0, cpuCopyFromDevice = 0;
  bool operator==(const GenerationProperties&) const = default;
};

/// What a model fills in and a file can override. Sizes are in bytes; sizes and counts are per tile.
struct Properties : GenerationProperties {
  std::string productName;
  uint32_t pciId = 0;
  IpVersion ip;
  bool integrated = false;
  uint32_t tiles = 1;
  uint64_t memory = 0;
  uint64_t maxAllocation = 0; ///< at most `memory`
  uint64_t localMemory = 0;
  uint32_t slices = 0, subslicesPerSlice = 0, eusPerSubslice = 0, threadsPerEu = 0, simdWidth = 0;
  std::vector<uint32_t> subGroupSizes; ///< ascending
  uint32_t defaultSubGroupSize = 0;    ///< for a kernel that requires none, if it is one of those
  uint32_t clockMhz = 0;
  uint32_t timerResolutionNs = 0;
  uint32_t computeEngines = 1;
  uint32_t copyEngines = 0;     ///< the main copy group; absent if 0
  uint32_t linkCopyEngines = 0; ///< a second copy group; absent if 0
  uint32_t copyFillPattern = 0; ///< largest fill pattern on a copy group
  bool fp64 = false;
  bool ecc = false;
  bool onDemandPaging = false;
  bool sharedSystemMemory = false;            ///< kernels may use malloc memory
  uint64_t hostBandwidth = 0;                 ///< bytes per second
  uint64_t memoryBandwidth = 0;               ///< bytes per second
  uint32_t pcieGeneration = 0, pcieWidth = 0; ///< 0: not known, or no such link
  bool operator==(const Properties&) const = default;
};

struct Card {
  std::string name;
  std::string model;
  uint32_t driver = 0; ///< cards with the same number share a driver handle; handles come in ascending order
  Properties properties;
  bool operator==(const Card&) const = default;
};

/// A card, or one tile of it.
struct Endpoint {
  CardIndex card = 0;
  std::optional<uint32_t> tile;
  bool operator==(const Endpoint&) const = default;
};

enum class LinkKind { Pcie, XeLink, Mdfi };

/// Where a file said something. It takes no part in comparisons.
struct Line {
  int number = 0; ///< from 1; 0 if the value came from no file
  bool operator==(const Line&) const { return true; }
};

/// One direction: `accessor` reaches memory that `owner` holds. `between` in a file gives two of these.
struct Link {
  Endpoint accessor, owner;
  LinkKind kind = LinkKind::Pcie;
  bool atomics = false;
  uint64_t bandwidth = 0; ///< bytes per second; the reader fills in the kind's default
  uint64_t latencyNs = 0;
  Line line;
  bool operator==(const Link&) const = default;
};

/// Habits of real drivers.
struct Quirks {
  /// Those of a file that names none.
  static Quirks of(const DriverRelease& release) { return {.symmetricPeerCache = release.cachesPeerAnswersBothWays()}; }

  bool symmetricPeerCache = false; ///< the first peer answer is given for both directions from then on
  bool deferredBacking = false;    ///< device memory is charged at residency or first use, not at allocation
  bool reuseAddresses = false;     ///< a freed address goes to the next allocation that fits
  std::optional<uint64_t> peerResidencyBudget; ///< peer residency takes host memory, up to this many bytes
  bool operator==(const Quirks&) const = default;
};

/// The `nth` call (from 1) of a function in a process returns `result` and does nothing.
struct CallFault {
  Function function{};
  uint64_t nth = 1;
  ze_result_t result = ZE_RESULT_ERROR_UNKNOWN;
  bool losesCards = false; ///< every card is lost from then on; the result is DEVICE_LOST
  bool operator==(const CallFault&) const = default;

  bool hits(Function called, uint64_t number) const { return function == called && nth == number; }
};

/// A direction that the peer queries claim, whether or not `links` lists it, and that does not work.
struct LinkFault {
  enum class Behaviour { Refuses, Corrupts };
  CardIndex accessor = 0, owner = 0;
  Behaviour behaviour = Behaviour::Refuses;
  bool operator==(const LinkFault&) const = default;
};

/// A card that stops once it has completed `after` copies, fills and launches.
struct DeviceFault {
  enum class Behaviour { Lost, Hangs };
  CardIndex card = 0;
  Behaviour behaviour = Behaviour::Lost;
  uint64_t after = 0;
  bool operator==(const DeviceFault&) const = default;
};

struct Faults {
  std::vector<CallFault> calls;
  std::vector<LinkFault> links;
  std::vector<DeviceFault> devices;
  bool operator==(const Faults&) const = default;
};

struct Topology {
  /// Whether the card's memory is charged at residency or first use, not at allocation.
  bool defersBacking(CardIndex card) const { return quirks.deferredBacking || cards[card].properties.deferredBacking; }

  std::string name; ///< as the user gave it: a ready name or a path
  std::string file; ///< what messages call the source: "igpu-dgpu.yaml"
  std::vector<Card> cards;
  std::vector<Link> links;
  Quirks quirks;
  Faults faults;
  DriverRelease release; ///< the cards' properties and the quirks already hold what it implies
};

} // namespace zesim::topology
