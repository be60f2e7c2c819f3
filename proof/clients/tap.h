#pragma once

#include "proof/steps/outcome.h"
#include "proof/steps/violation.h"
#include "support/ze_driver.h"

#include <array>
#include <chrono>
#include <map>
#include <mutex>
#include <set>

namespace zesim::proof {

/// Records what passes between an adapter and any Level Zero driver, and can make a call fail. zesim's own adapter is
/// given the tap's table of functions; any other is watched through the loader's tracing layer.
/// Function pointers carry no state, so only one tap can live at a time in a process. Thread-safe.
class Tap {
public:
  /// zesim's adapter makes memory resident on its owner as a part of allocating it. With `ignoresOwners` that call is
  /// not counted, so a scenario's `calls` and `fail` speak of peers alone.
  explicit Tap(bool ignoresOwners);
  ~Tap();
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;

  /// The functions to give to the adapter. They lead to `driver`, which must outlive the tap.
  const Driver& interpose(const Driver& driver);

  /// Makes the driver's very next call of the function fail. A tracer cannot do that by itself.
  using FailNextCall = std::function<void(Function, ze_result_t)>;
  /// Watches the loader whose functions `find` gives, until the process ends. Its tracing layer must be enabled.
  /// Throws SetupError.
  void trace(const std::function<void*(const char* name)>& find, FailNextCall failNextCall);

  void nameDevice(ze_device_handle_t handle, const Device& device);
  /// The adapter's context that is created or used from now on.
  void actIn(const std::string& name);

  /// While one lives, calls are listed in Traffic::calls and the fault, if any, counts them. A null tap is left alone.
  class Window {
  public:
    Window(Tap* tap, const std::optional<topology::CallFault>& fault);
    ~Window();
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;

  private:
    Tap* tap_;
    std::chrono::steady_clock::time_point start_;
  };

  /// Hands over what was recorded since the last time. The blocks' peers follow from the calls that succeeded.
  /// With `wanted`, the blocks are only those that were changed or hold one of the addresses.
  Traffic take(const std::vector<const void*>* wanted = nullptr);
  /// For each kind of object of which more were made than destroyed.
  Violations leaks();

private:
  template <Function function, auto member, class Pointer>
  struct Forwarder;
  template <Function function>
  struct Tracer;

  /// The addresses of a call's arguments, in order: the form in which the tracing layer gives them.
  using Arguments = void* const*;
  /// Gives the result of a fault that is due.
  std::optional<ze_result_t> enter(Function function, Arguments arguments);
  void leave(Function function, Arguments arguments, ze_result_t result, bool injected);
  bool isResidencyOnOwner(Function function, Arguments arguments);
  /// Null if there is none.
  Block* blockAt(const void* address);
  void setResident(const void* address, ze_device_handle_t device, bool resident);

  const bool ignoresOwners_;
  const Driver* driver_ = nullptr;
  FailNextCall failNextCall_;
  std::mutex mutex_; ///< guards the rest; never held across a call of the driver
  std::map<ze_device_handle_t, Device> devices_;
  std::map<ze_context_handle_t, std::string> contexts_;
  std::string contextName_;
  std::map<const void*, Block> blocks_;
  std::set<const void*> changedBlocks_; ///< since the last `take`
  /// Once the driver has freed a block, another thread may be given its address before the free returns.
  std::multimap<const void*, Block> beingFreed_;
  std::array<int64_t, functionCount> successes_{};
  bool inWindow_ = false;
  std::optional<topology::CallFault> fault_; ///< `nth` counts down
  Traffic traffic_;

  static inline Tap* live_ = nullptr;
};

} // namespace zesim::proof
