#pragma once

// What generated code and the run-time library agree on.
//
// A work-group runs as a series of batches. A batch is up to 32 work-items that execute in step, one in each lane of
// the host's vectors, as a sub-group does on a GPU. Whatever generated code cannot do inline, it asks of a service.

#include "mockdriver/kernel/interface.h"
#include "mockdriver/kernel/scalar_type.h"

namespace zesim::kernel {

/// Local and private memory and the kernel's arguments have addresses that no host pointer can have. Each object in
/// them lies far from the next, so that an overrun lands in none.
///
/// Under Check::Strict, a private variable starts as a copy of object n of Undefined, with the origin Code::origins[n].
enum class Region : uint64_t { Local = 0x71, Private = 0x72, Arguments = 0x73, Undefined = 0x74 };
inline constexpr unsigned regionShift = 56;
inline constexpr unsigned objectShift = 38;
inline constexpr uint64_t maxObjects = uint64_t{1} << (regionShift - objectShift);

/// ESIMD keeps only the low 32 bits of a local address, so the first objects have their index there too.
inline constexpr unsigned shortObjectShift = 24;

constexpr uint64_t objectAddress(Region region, uint64_t index) {
  return static_cast<uint64_t>(region) << regionShift | index << objectShift | uint64_t{1} << (objectShift - 1) |
         (index & 0xFF) << shortObjectShift;
}

constexpr Region regionOf(uint64_t address) {
  return static_cast<Region>(address >> regionShift);
}

constexpr uint64_t objectOf(uint64_t address) {
  return address >> objectShift & (maxObjects - 1);
}

/// Whether the address is in no Region.
constexpr bool isGlobal(uint64_t address) {
  return regionOf(address) < Region::Local || regionOf(address) > Region::Undefined;
}

/// Each comment lists the operands. Every operand and result is a uint64_t in each lane. The order counts: services
/// from Shuffle on pass values between lanes.
enum class Service : uint8_t {
  Load,        ///< address; the values come back in the second operand's place, packed at their own size
  Store,       ///< address, and values packed at their own size
  Atomic,      ///< address, value, comparator; the results follow them. The operation is an AtomicOperation
  Copy,        ///< target, source, bytes
  StridedCopy, ///< target, source, bytes of an element, elements, target stride, source stride
  Fill,        ///< target, byte, bytes
  Print,       ///< format, then for each scalar its ScalarType::bits and its value
  Assert,      ///< expression, file, line, function
  StrayCall,   ///< the word that a function pointer leads to, if it is none of the callees
  ImageRead,   ///< image, three coordinates of the site's type; gives two of the texel's 32-bit components
  ImageRest,   ///< none: gives the other two
  ImageWrite,  ///< image, three coordinates, four components
  ImageQuery,  ///< image; the operation is an ImageProperty
  Clock,       ///< none
  GridBarrier, ///< ticket, or 0 to arrive and take one; returns 0 once every work-group has arrived, else the ticket
  // The next three take an address, and then each packed at its own size: a value, its undefined bits, and its Origin.
  // Then come an atomic's comparator, or else lane 0's address if the others happen to follow at the stride, or 0.
  WatchedLoad,  ///< those three are results; the operation is `countsAsAtomic`, `cannotRace` or 0
  WatchedStore, ///< likewise
  WatchAtomic,  ///< comes before an Atomic, with its operation; gives the bits and the origin of what that will return
  Order,        ///< SPIR-V's memory semantics and scope; the operation is an Ordering
  Math,         ///< one or two numbers; the operation is an OpenCL.std instruction, plus secondResult for that
  Diverge,      ///< none: these lanes reach a Meeting, which is the operation, without the rest of their batch
  Use,          ///< the Origin of a value with undefined bits; the operation is a Usage
  StrayShuffle, ///< none: all lanes shuffle from outside the batch
  Shuffle,      ///< value, lane
  Reduce,       ///< value, cluster size; for this and the next two, the operation is a Combiner
  InclusiveScan,
  ExclusiveScan,
  Contribute, ///< value, local linear id: offers a value to the work-group
  Collect,    ///< local linear id, a Gathering: combines what was contributed; the operation is a Combiner
};

inline constexpr uint32_t secondResult = 0x1000;
inline constexpr uint32_t countsAsAtomic = 1, cannotRace = 2;
/// Added to the operation of Contribute and Collect, once or twice, to pass further values at the same time.
inline constexpr uint32_t nextChannel = 0x100;

/// What all of a work-group or sub-group must reach.
enum class Meeting : uint32_t { None, Barrier, Collective, SubGroupBarrier, SubGroupCollective };
enum class Ordering : uint32_t { Barrier, SubGroupBarrier, GridBarrier, Fence, Atomic };
enum class Usage : uint32_t { Branch, Address, Printed };

enum class ImageProperty : uint32_t { Width, Height, Depth, ChannelType, ChannelOrder };
/// The operation of an ImageRead that goes through the sampler in its image operand, or else the image's own.
inline constexpr uint32_t sampled = 1;

/// A function pointer leads to a word with this in its top 16 bits, and a hash of the function's name below.
inline constexpr uint64_t functionIdTag = 0xF7C0;

enum class Combiner : uint32_t { Add, Multiply, Min, Max, UnsignedMin, UnsignedMax, And, Or, Xor };
enum class Gathering : uint32_t { Reduce, InclusiveScan, ExclusiveScan, Broadcast };
/// A value below Load is the Combiner to apply.
enum class AtomicOperation : uint32_t { Load = 16, Store, Exchange, CompareExchange };

/// A place in a kernel that calls a service. Sites are stored in the disk cache as they are.
struct Site {
  Service service{};
  bool linear = false; ///< Load, Store: only lane 0's address is passed, and the others follow at `stride`
  ScalarType type;
  uint32_t operation = 0;
  uint32_t operands = 0;
  uint32_t sourceLine = 0; ///< index into Code::sourceLines
  int64_t stride = 0;
  uint64_t span = 0; ///< Load, Store: the bytes that the inline path needs inside the window
  /// For the first Load of a bundle: how many sites it has, in a row. The service leaves what they read in
  /// GroupState::staging from `staged` on, where the bytes lie as they do in the span.
  uint32_t bundled = 0;
  uint64_t staged = 0;
  uint64_t displacement = 0; ///< of a Load in a bundle, from the address that is passed
};

/// The memory that a site last used. An access at `address` is allowed if address - begin < starts.
struct SiteWindow {
  uint64_t begin = 0;
  uint64_t starts = 0;
  uint64_t offset = 0;
};

/// Flags in Batch::state. The bits above them say where the batch resumes; a state of 0 starts it.
enum BatchState : uint32_t { Finished = 1, AtBarrier = 2, Yielded = 4 };
/// Added to what a PassFunction returns if the batches are not all in one state.
inline constexpr uint32_t unevenBatches = 8;
inline constexpr unsigned resumeShift = 4;

struct Batch {
  uint64_t localId[3]{}; ///< of lane 0
  uint64_t index = 0;
  uint32_t mask = 0; ///< the lanes that hold a work-item
  uint32_t state = 0;
  uint32_t barrier = 0; ///< the site of the one at which it waits
};

/// Where a work-group's items leave their values for a collective.
struct Channel {
  uint64_t isCombined = 0;
  uint64_t values[maxGroupItems + 32]; ///< by local linear id, with room for the idle lanes of a last batch
};

struct GroupState {
  uint64_t groupId[3]{};
  uint64_t groupCount[3]{};
  uint64_t groupSize[3]{};
  uint64_t globalOffset[3]{};
  uint64_t dimensions = 0;
  const std::byte* arguments = nullptr;
  const uint64_t* variables = nullptr;    ///< addresses of the module variables that the kernel uses
  SiteWindow* windows = nullptr;          ///< one for each site
  const Window* localWindows = nullptr;   ///< one for each object
  const Window* privateWindows = nullptr; ///< likewise, over the copies of all work-items
  Batch* batches = nullptr;
  Batch* batchesEnd = nullptr;
  std::byte* frames = nullptr; ///< Code::frameBytes for each batch, or for all in turn if none suspends
  /// Operand after operand, Code::width values each; results replace the first. This and the next are not on the stack,
  /// since a batch may keep their addresses while it is suspended.
  uint64_t* operands = nullptr;
  std::byte* staging = nullptr;
  Channel* channels = nullptr; ///< as many as the sites use
  /// `first` is lane 0's address for a linear site. After a fault that ends the launch, the call does not return.
  void (*serve)(GroupState* group, const Batch* batch, uint32_t site, uint32_t mask, uint64_t first) = nullptr;
};

/// Runs each batch whose state has no flag of `skip` until it ends or suspends. Returns their new states, or-ed.
using PassFunction = uint32_t (*)(GroupState* group, uint32_t skip);
inline constexpr const char* passFunctionName = "pass";

/// One way to compile a kernel.
struct Variant {
  uint32_t width = 1; ///< lanes wanted; only a kernel that uses sub-groups is sure to get them
  /// Batches take work-items in linear order across the ends of rows. Otherwise each row starts a new batch.
  bool wrapsRows = false;
  bool fullBatches = false; ///< every lane holds a work-item
  Checks checks;
  bool isHot = false; ///< it has run long enough to be worth optimising, however large it is
  bool operator==(const Variant&) const = default;
};

/// A variable that is not kept in registers.
struct PrivateVariable {
  uint64_t size = 0;
  uint64_t stride = 0; ///< from one work-item's copy to the next one's
};

/// A compiled kernel.
struct Code {
  uint32_t width = 1;
  bool suspends = false; ///< it has barriers or polls, so each batch needs its own frame and private memory
  bool polls = false;    ///< it has a loop that may wait for another work-item or for the host
  bool hasLoops = false;
  bool isQuick = false; ///< it was compiled for the least time to compile, not to run
  uint64_t cost = 0;    ///< a guess at the instructions that a work-item executes
  uint64_t frameBytes = 0;
  std::vector<PrivateVariable> privates;
  std::vector<Site> sites;
  std::vector<std::string> sourceLines{""};
  // These three are only for Check::Strict.
  std::vector<FollowedPointer> followedPointers;
  bool writesElsewhere = false; ///< it may write global memory through a pointer that is none of those
  std::vector<std::string> origins{"a private variable"}; ///< of undefined values
  std::string object;                                     ///< relocatable machine code
};

} // namespace zesim::kernel
