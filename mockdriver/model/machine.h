#pragma once

#include "mockdriver/model/memory/ipc.h"
#include "mockdriver/model/memory/memory.h"
#include "mockdriver/model/memory/residency.h"
#include "mockdriver/model/objects/fabric.h"
#include "mockdriver/model/objects/observer.h"
#include "mockdriver/model/objects/sysman.h"
#include "mockdriver/model/schedule/scheduler.h"

#include <mutex>

namespace zesim::model {

/// A simulated machine and everything that a program has made on it.
///
/// One lock guards all of it. The boundary wrapper takes it for each call; waits, large transfers and kernels drop it.
/// So across any call into the scheduler, hold a shared_ptr to an object that is still needed afterwards.
class Machine {
public:
  /// `number` goes into every handle. `observer` must be set before the first call, and outlive the machine.
  Machine(topology::Topology topology, base::Options options, uint32_t number);

  /// Drops the lock for a scope.
  class Unlocked {
  public:
    explicit Unlocked(Machine& machine) : mutex_(machine.mutex) { mutex_.unlock(); }
    ~Unlocked() { mutex_.lock(); }
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;

  private:
    std::mutex& mutex_;
  };

  /// The object behind a handle; null unless it is a live one of that type.
  template <class T>
  T* find(const void* handle) const {
    Object* object = handles.find(reinterpret_cast<uintptr_t>(handle));
    return object && object->type == &T::kind ? static_cast<T*>(object) : nullptr;
  }
  /// Likewise, but refuses a null, stale or mistyped handle.
  template <class T>
  T& get(const void* handle) {
    T* object = find<T>(handle);
    if (!object)
      refuseHandle(reinterpret_cast<uintptr_t>(handle), T::kind);
    return *object;
  }
  /// Likewise where null is allowed.
  template <class T>
  T* getOptional(const void* handle) {
    return handle ? &get<T>(handle) : nullptr;
  }

  /// Tells the checker; the call goes on.
  void report(const Misuse& misuse) const { observer->misused(misuse); }
  /// Tells the checker, and ends the call with `result`.
  [[noreturn]] void refuse(ze_result_t result, const Misuse& misuse) const;

  /// Reports `wrong-context` unless the device is in the context. Returns whether it is.
  bool checkMembership(const Context& context, const Device& device) const;
  /// Likewise unless the object was made in the context.
  bool checkMembership(const Context& context, const ContextObject& object) const;
  /// Reports `in-use` if pending work needs the object. `action` completes "event#1 is ...": "destroyed".
  void checkIdle(const Object& object, std::string_view action) const;
  void destroyContext(Context& context);

  /// Made when it is first needed.
  SysmanDriver& sysman() {
    if (!sysman_)
      sysman_ = &makeSysman(topology, cards, handles);
    return *sysman_;
  }

  /// In the child of a fork.
  void forked();

  const topology::Topology topology;
  const base::Options options;
  std::mutex mutex;
  Observer* observer = nullptr;

  std::vector<Card> cards;
  HandleTable handles;
  std::vector<Driver*> drivers; ///< those with a visible device
  Links links;
  Fabric fabric{topology, handles};
  Memory memory;
  Residency residency;
  Ipc ipc;
  Scheduler scheduler; ///< last, so that its threads end before anything that they use

private:
  [[noreturn]] void refuseHandle(uintptr_t handle, const Kind& wanted) const;

  SysmanDriver* sysman_ = nullptr;
};

} // namespace zesim::model
