#pragma once

#include "proof/steps/steps.h"

#include <map>

namespace zesim::proof {

/// The most that a copy or fill reaches, or a buffer holds: the host keeps the expected bytes.
inline constexpr uint64_t maxCheckedBytes = uint64_t{64} << 20;

/// The names that exist at a point in a list of steps, supposing that each step that it is told of succeeds.
class Scope {
public:
  enum class Kind { Context, Allocation, Buffer, Queue, Event };
  struct Entry {
    Kind kind{};
    std::string name;
    std::string context;         ///< a context's own name
    std::vector<Device> devices; ///< a context's members; else the device that it belongs to, if any
    uint64_t size = 0;
    MemoryKind memory = MemoryKind::Device;
    bool inOrder = true;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  void apply(const Operation& operation);
  /// What the steps of a thread can name.
  Scope sharedWithThreads() const;

  const Entry* find(std::string_view name) const;
  /// The name must exist.
  const Entry& at(std::string_view name) const { return *find(name); }
  const Entries& entries() const { return entries_; }
  std::vector<const Entry*> all(Kind kind) const;
  const Start& start() const { return start_; }

  /// The context that the operation acts in, or an empty name. All that it uses must exist.
  std::string contextOf(const Operation& operation) const;
  bool lists(std::string_view context, const Device& device) const;
  /// Whether the context lists the device, or the card that it is a tile of.
  bool admits(std::string_view context, const Device& device) const;
  /// Whether the operation uses a device outside its context, or brings those of two platforms together.
  bool mixesDevices(const topology::Topology& machine, const Operation& operation) const;

private:
  void add(Entry entry);

  Start start_;
  Entries entries_;
};

} // namespace zesim::proof
