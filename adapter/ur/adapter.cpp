#include "adapter/core/adapter.h"
#include "adapter/ur/answer.h"

#include <mutex>

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

/// The logger is the process's, as in Intel's adapters: its level can be changed without naming the callback again.
struct Logger {
  std::mutex mutex;
  ur_logger_callback_t callback = nullptr;
  void* userData = nullptr;

  void applyTo(Adapter& adapter, ur_logger_level_t level) const {
    if (!callback || level > UR_LOGGER_LEVEL_WARN) {
      adapter.redirectWarnings({});
      return;
    }
    adapter.redirectWarnings([callback = callback, userData = userData](std::string_view message) {
      callback(UR_LOGGER_LEVEL_WARN, ("zesim adapter: warning: " + std::string(message)).c_str(), userData);
    });
  }
};
Logger logger;

} // namespace

ur_result_t urAdapterRetain(ur_adapter_handle_t hAdapter) {
  return retain(hAdapter);
}

ur_result_t urAdapterRelease(ur_adapter_handle_t hAdapter) {
  return guard([&] { object(hAdapter).drop(); });
}

ur_result_t urAdapterGetLastError(ur_adapter_handle_t hAdapter, const char** ppMessage, int32_t* pError) {
  return guard([&] {
    object(hAdapter);
    *notNull(ppMessage) = lastError().message;
    *notNull(pError) = lastError().driverResult;
  });
}

ur_result_t urAdapterGetInfo(ur_adapter_handle_t hAdapter, ur_adapter_info_t propName, size_t propSize,
                             void* pPropValue, size_t* pPropSizeRet) {
  return guard([&] {
    const Adapter& adapter = object(hAdapter);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_ADAPTER_INFO_BACKEND:
      return answer.as<ur_backend_t>(UR_BACKEND_LEVEL_ZERO);
    case UR_ADAPTER_INFO_REFERENCE_COUNT:
      return answer.references(adapter);
    case UR_ADAPTER_INFO_VERSION:
      // Versions 1 and 2 of this backend are Intel's adapters.
      return answer.as<uint32_t>(3);
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urAdapterSetLoggerCallback(ur_adapter_handle_t hAdapter, ur_logger_callback_t pfnLoggerCallback,
                                       void* pUserData, ur_logger_level_t level) {
  return guard([&] {
    Adapter& adapter = object(hAdapter);
    const std::lock_guard lock(logger.mutex);
    logger.callback = notNull(pfnLoggerCallback);
    logger.userData = pUserData;
    logger.applyTo(adapter, level);
  });
}

ur_result_t urAdapterSetLoggerCallbackLevel(ur_adapter_handle_t hAdapter, ur_logger_level_t level) {
  return guard([&] {
    const std::lock_guard lock(logger.mutex);
    logger.applyTo(object(hAdapter), level);
  });
}
