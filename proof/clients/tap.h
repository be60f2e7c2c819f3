#pragma once

#include "proof/steps/outcome.h"
#include "support/ze_driver.h"

#include <chrono>
#include <map>
#include <mutex>

namespace zesim::proof {

/// Stands between the adapter and any Level Zero driver. It records what passes, and can make a call fail.
/// Function pointers carry no state, so only one tap can live at a time in a process. Thread-safe.
class Tap {
public:
  /// Keeps the reference.
  explicit Tap(const Driver& inner);
  ~Tap();
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;

  /// The functions to give to the adapter.
  static const Driver& table();

  void nameDevice(ze_device_handle_t handle, const Device& device);
  /// The name of the contexts that are created from now on.
  void nameContexts(const std::string& name);

  /// While one lives, calls are listed in Outcome::calls and the fault, if any, counts them.
  class Window {
  public:
    Window(Tap& tap, const std::optional<topology::CallFault>& fault);
    ~Window();
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;

  private:
    Tap& tap_;
    std::chrono::steady_clock::time_point start_;
  };

  /// Hands over what was recorded since the last time. The blocks' peers follow from the calls that succeeded.
  Outcome take();
  /// Names a kind of object of which more were made than destroyed.
  std::optional<std::string> leak();

private:
  template <Function function, auto member, class Pointer>
  struct Forwarder;

  std::optional<ze_result_t> enter(Function function);
  void leave(Function function, ze_result_t result, bool injected);
  template <Function function, class... Arguments>
  void record(ze_result_t result, Arguments... arguments);
  void setResident(const void* base, ze_device_handle_t device, bool resident);

  const Driver& inner_;
  std::mutex mutex_; ///< guards the rest; never held across a call of the driver
  std::map<ze_device_handle_t, Device> devices_;
  std::map<ze_context_handle_t, std::string> contexts_;
  std::string contextName_;
  std::map<const void*, Block> blocks_;
  std::array<int64_t, functionCount> successes_{};
  bool inWindow_ = false;
  std::optional<topology::CallFault> fault_; ///< `nth` counts down
  Outcome outcome_;
};

} // namespace zesim::proof
