#pragma once

#include "mockdriver/topology/topology.h"

#include <variant>

/// Operations on the adapter as plain values, so that they can be generated, shrunk, stored and replayed.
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

struct Allocate {
  std::string name, context;
  Device device;
  uint64_t size = 0;
  bool operator==(const Allocate&) const = default;
};

struct CreateBuffer {
  std::string name, context;
  uint64_t size = 0;
  bool operator==(const CreateBuffer&) const = default;
};

/// Frees an allocation or releases a buffer.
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

/// Copies fresh bytes from the start of one allocation to the start of another, on a queue of `device`.
struct Copy {
  std::string from, to;
  Device device;
  uint64_t size = 0;
  bool wait = true; ///< if not, the copy stays queued until a later step needs its queue or one of its ends
  bool operator==(const Copy&) const = default;
};

/// Changes a byte of a buffer on `device`, which brings the rest of it there, and reads all of it back.
struct Move {
  std::string name;
  Device device;
  bool operator==(const Move&) const = default;
};

using Operation = std::variant<Start, CreateContext, ReleaseContext, Allocate, CreateBuffer, Free, Enable, Disable,
                               Query, Copy, Move>;

/// What a scenario demands of a step, on top of what the reference model demands of every step.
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

/// Every device that the operation names.
std::vector<Device*> devicesIn(Operation& operation);

/// The contexts, allocations and buffers that the operation needs.
std::vector<std::string_view> namesUsedBy(const Operation& operation);
/// The context, allocation or buffer that it makes, or an empty name.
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
