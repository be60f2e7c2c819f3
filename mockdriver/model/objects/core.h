#pragma once

#include "mockdriver/base/lock.h"
#include "mockdriver/model/objects/context.h"
#include "mockdriver/model/objects/observer.h"

#include <atomic>

namespace zesim::model {

/// The rule broken by using in one context what was made in another. Intel's driver never compares contexts, but a
/// driver handle knows nothing of another's.
inline Rule ruleForMixing(const Context& one, const Context& other) {
  return &one.driver == &other.driver ? Rule::SiblingContext : Rule::WrongContext;
}

/// What every part of a machine stands on: its description, its lock, its handles and its observer.
///
/// One lock guards a whole machine. The boundary wrapper takes it for each call; waits, large transfers and kernels
/// drop it. So across any call into the scheduler, hold a shared_ptr to an object that is still needed afterwards.
class Core {
public:
  /// `number` goes into every handle. `observer` must be set before the first call.
  Core(topology::Topology topology, base::Options options, uint32_t number, base::Lock& lock);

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
  void report(const Misuse& misuse) const {
    lock.assertHeld();
    observer->misused(misuse);
  }
  /// Tells the checker, and ends the call with `result`.
  [[noreturn]] void refuse(ze_result_t result, const Misuse& misuse) const;
  /// Tells the checker, if the release has a user.
  void releasing(const Release& release) const {
    if (release.user)
      observer->releasing(release);
  }

  /// Reports `wrong-context` unless the device is in the context. Returns whether it is.
  bool checkMembership(const Context& context, const Device& device) const;
  /// Likewise unless the object was made in the context. False only if it is another driver handle's.
  bool checkMembership(const Context& context, const ContextObject& object) const;
  /// Words the misuse of something of one context in another, and reports it. Returns whether they share a driver.
  bool reportMixing(const std::string& name, const Context& own, const Context& user, Misuse misuse) const;

  const topology::Topology topology;
  const base::Options options;
  base::Lock& lock;
  Observer* observer = nullptr;       ///< null again while the machine is torn down
  std::atomic<bool> stopping = false; ///< the machine is about to be torn down; running kernels watch this

  node::Ledger ledger;
  std::vector<Card> cards;
  HandleTable handles;
  std::vector<Driver*> drivers; ///< those with a visible device
  Links links;

private:
  [[noreturn]] void refuseHandle(uintptr_t handle, const Kind& wanted) const;
};

/// Also tells the ledger that this process uses the devices.
Context& createContext(Core& core, Driver& driver, const std::vector<Device*>& devices);

} // namespace zesim::model
