#pragma once

#include "mockdriver/topology/topology.h"

#include <variant>

/// Operations on an adapter as plain values, so that they can be generated, shrunk, stored and replayed.
namespace zesim::proof {

/// A card, or one tile of a card that has several.
using Device = topology::Endpoint;

enum class Mode { Default, Restricted };

/// The Unified Runtime results that steps can have.
enum class Result {
  Success,
  InvalidOperation,
  InvalidDevice,
  InvalidValue,
  InvalidArgument,
  InvalidUsmSize,
  OutOfDeviceMemory,
  OutOfHostMemory,
  DeviceLost,
  UnsupportedFeature,
  AdapterSpecific,
  Other,
};

/// In the order of the enumeration, without the UR_RESULT_ or UR_RESULT_ERROR_ prefix.
const std::vector<std::string_view>& resultNames();
std::string_view nameOf(Result result);
/// What a failure of the driver's is called once it has passed through the adapter.
Result resultFor(ze_result_t driverResult);

/// Ends the adapter, if there is one, and starts another on a fresh machine.
struct Start {
  Mode mode = Mode::Default;
  bool pooling = true;
  bool flat = false;                    ///< tiles are the top-level devices, and their cards cannot be named
  std::optional<uint64_t> stagingBytes; ///< chunk size of copies through the host, if not the adapter's own
  bool operator==(const Start&) const = default;
};

struct CreateContext {
  std::string name;
  std::vector<Device> devices;
  bool operator==(const CreateContext&) const = default;
};

/// Frees what is left in the context, then releases it, even if a call on the way fails.
struct ReleaseContext {
  std::string name;
  bool operator==(const ReleaseContext&) const = default;
};

enum class MemoryKind { Device, Host, Shared };

struct Allocate {
  std::string name, context;
  Device device; ///< means nothing for host memory
  uint64_t size = 0;
  MemoryKind kind = MemoryKind::Device;
  bool async = false; ///< only device memory: it comes from the device's pool, and goes back, by commands of its queue
  bool operator==(const Allocate&) const = default;
};

struct CreateBuffer {
  std::string name, context;
  uint64_t size = 0;
  bool operator==(const CreateBuffer&) const = default;
};

/// A queue besides the in-order one that each device has in each context. It ends with its context.
struct CreateQueue {
  std::string name, context;
  Device device;
  bool inOrder = true;
  bool operator==(const CreateQueue&) const = default;
};

/// Frees an allocation, or releases a buffer or an event.
struct Free {
  std::string name;
  bool operator==(const Free&) const = default;
};

struct PeerPair {
  Device accessor, owner;
  bool operator==(const PeerPair&) const = default;
};
struct Enable : PeerPair {};
struct Disable : PeerPair {};
struct Query : PeerPair {};

/// Where a command goes, and how it is ordered.
struct Submission {
  Device device;                  ///< that of `queue`, if there is one
  bool wait = true;               ///< if not, the command stays queued until a later step needs its memory
  std::string queue;              ///< empty: the device's own in-order queue
  std::vector<std::string> after; ///< the events that it waits for
  std::string event;              ///< the name of its own, if it is to have one
  bool graph = false;             ///< it is recorded in a command buffer, and that is submitted; not for a barrier
  bool operator==(const Submission&) const = default;
};

/// The bytes at the start of an allocation: `rows` of `width`, which begin `pitch` apart.
struct Region {
  uint64_t width = 0, rows = 1, pitch = 0;
  /// Unified Runtime asks for room for the gap after the last row too.
  uint64_t reach() const { return rows > 1 ? rows * pitch : width; }
};

/// Copies from the start of one allocation to the start of another. With several rows, it is a 2D copy.
struct Copy {
  std::string from, to;
  Submission on;
  uint64_t size = 0; ///< of a row
  uint64_t rows = 1, fromPitch = 0, toPitch = 0;
  Region source() const { return {size, rows, fromPitch}; }
  Region target() const { return {size, rows, toPitch}; }
  bool operator==(const Copy&) const = default;
};

/// Repeats a pattern from the start of an allocation. With several rows, it is a 2D fill.
struct Fill {
  std::string to;
  Submission on;
  uint64_t size = 0;    ///< of a row; a multiple of `pattern`
  uint64_t pattern = 1; ///< its size
  uint64_t rows = 1, pitch = 0;
  Region target() const { return {size, rows, pitch}; }
  bool operator==(const Fill&) const = default;
};

/// Runs a kernel that sets each byte of `to` to one more than that of `from`.
struct Launch {
  std::string from, to;
  Submission on;
  uint64_t size = 0;
  bool stored = false; ///< the kernel finds both pointers in host memory, and not among its arguments
  Region source() const { return {size}; }
  Region target() const { return {size}; }
  bool operator==(const Launch&) const = default;
};

/// Holds back a named queue's later commands until `after` is complete or, if that is empty, its earlier commands.
struct Barrier {
  Submission on;
  bool operator==(const Barrier&) const = default;
};

/// A blocking use of a buffer on a device's own queue.
struct BufferUse {
  std::string name;
  Device device;
  bool operator==(const BufferUse&) const = default;
};
struct BufferPart : BufferUse {
  uint64_t offset = 0, size = 0;
  bool operator==(const BufferPart&) const = default;
};
/// Changes a byte of the buffer, which brings the rest of it to the device, and reads all of it back.
struct Move : BufferUse {};
struct Write : BufferPart {};
/// Checks the whole buffer.
struct Read : BufferUse {};
/// Maps a part, checks it, and unmaps it.
struct Map : BufferPart {
  bool write = false; ///< and changes it meanwhile
  bool operator==(const Map&) const = default;
};

struct Step;

/// Threads that each perform the steps `repeat` times. They share a context and its queues, and nothing else: what the
/// steps make is a thread's own, and is freed when a round ends.
struct Threads {
  uint64_t count = 2, repeat = 1;
  std::vector<Step> steps;
  bool operator==(const Threads&) const;
};

using Operation = std::variant<Start, CreateContext, ReleaseContext, Allocate, CreateBuffer, Free, Enable, Disable,
                               Query, Copy, Move, CreateQueue, Fill, Launch, Barrier, Write, Read, Map, Threads>;

/// What `do` says, in the order of Operation's alternatives.
const std::vector<std::string_view>& actionNames();

/// The position of a kind of operation among those alternatives.
template <class Kind>
size_t actionOf() {
  return Operation(Kind{}).index();
}

/// The operation as a Kind, or as one that is derived from it; else null.
template <class Kind, class AnyOperation>
auto* as(AnyOperation& operation) {
  using Pointer = std::conditional_t<std::is_const_v<AnyOperation>, const Kind*, Kind*>;
  return std::visit(
      []<class Actual>(Actual& step) -> Pointer {
        if constexpr (std::is_convertible_v<Actual*, Pointer>)
          return &step;
        else
          return nullptr;
      },
      operation);
}

/// Null unless the operation is a command: a copy, a fill, a launch or a barrier.
const Submission* submissionOf(const Operation& operation);
Submission* submissionOf(Operation& operation);

/// An allocation that a command reads or writes.
struct Operand {
  std::string_view name; ///< empty if the command has none
  Region region;
};
Operand sourceOf(const Operation& operation);
Operand targetOf(const Operation& operation);

/// What a scenario demands of a step, on top of what the oracle demands of every step.
struct Expectations {
  struct Residency {
    std::string allocation;
    std::vector<Device> peers; ///< exactly the other cards that hold it
    bool operator==(const Residency&) const = default;
  };
  struct Calls {
    Function function{};
    uint64_t count = 0; ///< during this step
    bool operator==(const Calls&) const = default;
  };

  std::optional<Result> result;
  std::optional<int> access, atomics;
  std::vector<Residency> resident;
  std::vector<Calls> calls;
  bool operator==(const Expectations&) const = default;
};

struct Step {
  Operation operation;
  std::optional<topology::CallFault> fault; ///< calls are counted from the start of the step
  Expectations expect;
  topology::Line line;
  bool operator==(const Step&) const = default;
};

/// Steps that do not begin with a Start run as if after a default one.
struct Scenario {
  topology::Topology machine;
  std::vector<Step> steps;
};

/// Every device that the operation names, apart from those in the steps of its threads.
std::vector<Device*> devicesIn(Operation& operation);

/// The contexts, queues, allocations, buffers and events that the operation needs. For threads, the shared ones.
std::vector<std::string_view> namesUsedBy(const Operation& operation);
/// The one of those that it makes, or an empty name.
std::string_view nameMadeBy(const Operation& operation);

/// Every device that steps can name: cards and their tiles, or under a flat hierarchy tiles in place of their cards.
std::vector<Device> devicesOf(const topology::Topology& machine, bool flat);

/// A visitor for std::visit, made of lambdas.
template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};
template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

} // namespace zesim::proof
