#pragma once

#include "adapter/core/lazy.h"
#include "adapter/core/object.h"
#include "adapter/core/options.h"
#include "support/ze_driver.h"

#include <memory>
#include <vector>

namespace zesim::adapter {

class Callbacks;
class Platform;

/// The root of everything. Any number can live in a process; each must outlive the contexts made from it.
/// Construction calls no driver function and starts no thread.
class Adapter : public Object {
public:
  Adapter(const Driver& driver, Options options, const void* dispatch = nullptr);
  ~Adapter();

  const Driver& ze() const { return ze_; }
  const Options& options() const { return options_; }

  /// One for each driver handle, in the driver's order; none without a GPU. The first call initialises Level Zero.
  const std::vector<std::unique_ptr<Platform>>& platforms();
  Callbacks& callbacks() { return *callbacks_; }

  void warn(std::string_view message) const;
  /// For a call whose failure has no caller to go to.
  void warnIfFailed(ze_result_t result, const char* function) const;
  /// Sends warnings to `listener` instead of where the options say. An empty one undoes that.
  void redirectWarnings(std::function<void(std::string_view)> listener);

private:
  Driver ze_;
  Options options_;
  mutable std::mutex listenerMutex_;
  std::function<void(std::string_view)> listener_;
  Lazy<std::vector<std::unique_ptr<Platform>>> platforms_;
  std::unique_ptr<Callbacks> callbacks_; ///< last, so that its thread ends first
};

} // namespace zesim::adapter

/// Calls a driver function where nothing can be thrown, as in a destructor, and warns if it fails.
#define ZESIM_CALL_OR_WARN(adapter, function, ...)                                                                     \
  (adapter).warnIfFailed((adapter).ze().function(__VA_ARGS__), #function)
