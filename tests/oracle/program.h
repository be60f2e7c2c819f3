#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

/// Programs of one thread over a fixed set of buffers, lists and events, each named by its index. The machine has two
/// cards that reach each other.
namespace zesim::oracle {

inline constexpr size_t bufferSize = 32;
inline constexpr size_t pageSize = size_t{64} * 1024;
/// Of each reservation and each physical memory.
inline constexpr size_t pageCount = 3;
/// Physical memory 0 is on card 0, and 1 is on the host.
inline constexpr size_t physicalCount = 2;

struct Buffer {
  enum class Kind { Device, Host, Shared, Plain, Reservation };
  const char* name;
  Kind kind;
  size_t card = 0;
  std::optional<size_t> aliasOf; ///< exists once it is opened from that buffer's IPC handle

  bool hostCanAccess() const { return kind != Kind::Device && kind != Kind::Reservation; }
};
inline constexpr std::array<Buffer, 9> buffers{{{"device0", Buffer::Kind::Device, 0},
                                                {"device1", Buffer::Kind::Device, 1},
                                                {"host", Buffer::Kind::Host},
                                                {"shared", Buffer::Kind::Shared},
                                                {"plain", Buffer::Kind::Plain},
                                                {"device0Alias", Buffer::Kind::Device, 0, 0},
                                                {"hostAlias", Buffer::Kind::Host, 0, 2},
                                                {"reservedA", Buffer::Kind::Reservation},
                                                {"reservedB", Buffer::Kind::Reservation}}};

/// Compute engines of each card. The last is kept for setting memory up and reading it.
inline constexpr size_t engineCount = 4;

/// A command list or a queue.
struct List {
  enum class Kind { Immediate, Synchronous, Queue, Regular };
  const char* name;
  Kind kind;
  size_t card = 0;
  size_t engine = 0; ///< of its card
  bool inOrder = false;
  size_t queue = 0; ///< on which a regular list is executed
};
inline constexpr std::array<List, 10> lists{{{"inOrder0", List::Kind::Immediate, 0, 0, true},
                                             {"inOrder1", List::Kind::Immediate, 1, 0, true},
                                             {"outOfOrder0", List::Kind::Immediate, 0, 1},
                                             {"outOfOrder1", List::Kind::Immediate, 1},
                                             {"synchronous0", List::Kind::Synchronous, 0, 2},
                                             {"queue0", List::Kind::Queue, 0},
                                             {"queue1", List::Kind::Queue, 1, 1},
                                             {"regularInOrder0", List::Kind::Regular, 0, 0, true, 5},
                                             {"regular0", List::Kind::Regular, 0, 0, false, 5},
                                             {"regular1", List::Kind::Regular, 1, 1, false, 6}}};

inline constexpr size_t eventCount = 8;
constexpr bool isCounterBased(size_t event) {
  return event >= 6;
}

/// Whether the event has a signal scope.
constexpr bool isScoped(size_t event) {
  return event % 3 != 0;
}

struct Address {
  size_t buffer = 0;
  size_t offset = 0;
};

struct Command {
  enum class Kind {
    Copy,
    Fill,
    Kernel,       ///< to[i] = from[i] ^ value
    HiddenKernel, ///< the same, but it gets its pointers as integers, and has the indirect-access flags
    AtomicKernel, ///< to[i] ^= value, for the four bytes of a word at once
    Barrier,
    Wait,
    Signal,
    Reset,
  };
  Kind kind{};
  Address to, from;
  size_t size = 0;
  size_t rows = 1; ///< of a copy; each starts 2 * size after the one before
  uint8_t value = 0;
  std::optional<size_t> event; ///< that it signals, or resets
  std::vector<size_t> waits;

  bool writes() const { return kind < Kind::Barrier; }
  bool isKernel() const { return writes() && kind >= Kind::Kernel; }
  bool hasSource() const { return writes() && kind != Kind::Fill && kind != Kind::AtomicKernel; }
};

/// Whole pages of a reservation.
struct Pages {
  size_t buffer = 0;
  size_t first = 0;
  size_t count = 1;
};

struct Append {
  size_t list;
  Command command;
};
/// Closes the regular lists, and submits them to their queue in one call.
struct Execute {
  std::vector<size_t> lists;
  bool withFence;
};
/// Resets a regular list; destroys any other list or queue, and makes a new one.
struct Renew {
  size_t list;
};
struct Await {
  enum class What { List, Fence, Event };
  What what;
  size_t index; ///< a fence goes by its queue's
  bool polls;   ///< until it is ready if it ever can be, and else once
};
struct HostSignal {
  size_t event;
};
struct HostReset {
  size_t event;
};
struct DestroyEvent {
  size_t event;
};
struct HostWrite {
  Address to;
  size_t size;
  uint8_t value;
};
/// Directly, or through a synchronous list of its own.
struct HostRead {
  Address from;
  size_t size;
};
/// Frees a buffer, or closes an alias.
struct Free {
  enum class Policy { Now, Blocking, Deferred };
  size_t buffer;
  Policy policy;
};
struct OpenAlias {
  size_t buffer;
};
struct Map {
  Pages pages;
  size_t physical;
  size_t physicalPage;
};
struct Unmap {
  Pages pages;
};
/// Gives the pages the access that they have, which makes them a mapping of their own.
struct SetAccess {
  Pages pages;
};

using Step = std::variant<Append, Execute, Renew, Await, HostSignal, HostReset, DestroyEvent, HostWrite, HostRead, Free,
                          OpenAlias, Map, Unmap, SetAccess>;
using Program = std::vector<Step>;

/// A byte, whichever addresses lead to it. Storages are numbered like the buffers, and physical memory follows.
struct Location {
  size_t storage = 0;
  size_t offset = 0;
  bool operator==(const Location&) const = default;
};

/// What a byte holds when a program starts.
constexpr uint8_t initialValue(Location location) {
  return static_cast<uint8_t>(location.storage * 37 + location.offset % 251);
}

/// As a line of pseudo-code.
std::string describe(const Step& step);

} // namespace zesim::oracle
