#pragma once

#include "mockdriver/host/call.h"
#include "mockdriver/model/objects/pin.h"

#include <deque>
#include <memory>
#include <string>
#include <string_view>

namespace zesim::model {

using base::Range;
using base::rangeAt;
using host::here;
using host::Site;

/// A type of object. Each class that has handles declares one as `static constexpr Kind kind`.
struct Kind {
  std::string_view name;
  bool mustBeDestroyed = true; ///< one that is alive at exit is a leak
};

/// Anything that a handle stands for. The handle table holds one reference; pending work and children hold others.
class Object : public Pinnable, public std::enable_shared_from_this<Object> {
public:
  ~Object() override = default;

  /// What findings call it: "event#3".
  virtual std::string name() const;

  template <class Handle>
  Handle as() const {
    return reinterpret_cast<Handle>(handle);
  }

  /// A command that makes it a mistake to destroy or reset this now; null if there is none.
  const Command* user() const {
    return userOf(findPin([](const Pin& pin) { return pin.forbidsRelease(); }));
  }

  const Kind* type = nullptr;
  uint64_t serial = 0; ///< from 1, among objects of its kind
  uintptr_t handle = 0;
  Site created;
  Site destroyedAt;
  bool destroyed = false;
  bool inherited = false; ///< made before a fork, and so not this process's to release
};

/// Another reference to an object that a handle table holds.
template <class T>
std::shared_ptr<T> share(T& object) {
  return std::static_pointer_cast<T>(object.shared_from_this());
}

/// Issues handles and finds their objects.
///
/// A handle is a number, never a pointer: a tag, its machine, a generation and an index. So a stale, mistyped or
/// made-up handle is recognised without touching what it points at.
class HandleTable {
public:
  static constexpr uint32_t maxMachines = 1 << 12;
  /// The machine that issued a handle; nothing if the number is no handle.
  static std::optional<uint32_t> machineOf(uintptr_t handle) {
    return handle >> tagShift == tag ? std::optional<uint32_t>(handle >> machineShift & (maxMachines - 1))
                                     : std::nullopt;
  }

  explicit HandleTable(uint32_t machine) : machine_(machine) {}

  template <class T>
  T& add(std::shared_ptr<T> object) {
    T& added = *object;
    insert(std::move(object), T::kind);
    return added;
  }
  /// Ends the handle. The object may be gone on return.
  void remove(Object& object);

  Object* find(uintptr_t handle) const {
    const Slot* slot = slotOf(handle);
    return slot ? slot->object.get() : nullptr;
  }

  /// A handle without its tag and machine, and back.
  static uint64_t shortOf(uintptr_t handle) { return handle & ((uint64_t{1} << machineShift) - 1); }
  uintptr_t fromShort(uint64_t number) const {
    return number == shortOf(number) ? tag << tagShift | uintptr_t{machine_} << machineShift | number : 0;
  }

  /// What is remembered of a destroyed object.
  struct Tombstone {
    const Kind* type = nullptr;
    uint64_t serial = 0;
    Site destroyedAt;
  };
  /// Null if the handle is live, was never issued, or ended too long ago.
  const Tombstone* findTombstone(uintptr_t handle) const;
  /// A name for any number that the program passes as a handle.
  std::string nameOf(uintptr_t handle) const;

  std::vector<Object*> liveObjects() const;

private:
  static constexpr int tagShift = 60, machineShift = 48, generationShift = 28, indexShift = 4;
  static constexpr uintptr_t tag = 7, indexMask = (1 << 24) - 1, generationMask = (1 << 20) - 1;

  struct Slot {
    uintptr_t handle = 0;
    std::shared_ptr<Object> object;
    Tombstone tombstone;
  };

  const Slot* slotOf(uintptr_t handle) const {
    const size_t index = handle >> indexShift & indexMask;
    return index < slots_.size() && slots_[index].handle == handle ? &slots_[index] : nullptr;
  }
  void insert(std::shared_ptr<Object> object, const Kind& kind);

  uint32_t machine_;
  std::vector<Slot> slots_;
  std::deque<size_t> ended_; ///< oldest first
  std::vector<std::pair<const Kind*, uint64_t>> serials_;
};

} // namespace zesim::model
