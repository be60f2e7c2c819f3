#include "adapter/core/adapter.h"

#include "adapter/core/callbacks.h"
#include "adapter/core/error.h"
#include "adapter/core/platform.h"
#include "support/ze_enumerate.h"

#include <cstdio>

namespace zesim::adapter {

Adapter::Adapter(const Driver& driver, Options options, const void* dispatch)
    : Object(dispatch), ze_(driver), options_(std::move(options)), callbacks_(std::make_unique<Callbacks>()) {
  require(options_.stagingChunkBytes > 0, Status::InvalidValue, "the staging chunk size must not be zero");
}

Adapter::~Adapter() = default;

const std::vector<std::unique_ptr<Platform>>& Adapter::platforms() {
  return platforms_.get([this] {
    std::vector<std::unique_ptr<Platform>> platforms;
    const ze_result_t started = ze_.zeInit(ZE_INIT_FLAG_GPU_ONLY);
    if (started == ZE_RESULT_ERROR_UNINITIALIZED)
      return platforms;
    check(started, "zeInit");
    for (ze_driver_handle_t handle : enumerate<ze_driver_handle_t>(check, "zeDriverGet", ze_.zeDriverGet))
      platforms.push_back(std::make_unique<Platform>(*this, handle));
    return platforms;
  });
}

void Adapter::warn(std::string_view message) const {
  const std::lock_guard lock(listenerMutex_);
  if (listener_)
    listener_(message);
  else if (options_.warn)
    options_.warn(message);
  else
    std::fprintf(stderr, "zesim adapter: warning: %.*s\n", static_cast<int>(message.size()), message.data());
}

void Adapter::warnIfFailed(ze_result_t result, const char* function) const {
  if (result != ZE_RESULT_SUCCESS)
    warn(Error(result, function).what());
}

void Adapter::redirectWarnings(std::function<void(std::string_view)> listener) {
  const std::lock_guard lock(listenerMutex_);
  listener_ = std::move(listener);
}

} // namespace zesim::adapter
