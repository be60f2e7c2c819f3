#include "adapter/core/platform.h"
#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

ur_result_t urPlatformGet(ur_adapter_handle_t hAdapter, uint32_t NumEntries, ur_platform_handle_t* phPlatforms,
                          uint32_t* pNumPlatforms) {
  return guard([&] { listHandles(object(hAdapter).platforms(), NumEntries, phPlatforms, pNumPlatforms); });
}

ur_result_t urPlatformGetInfo(ur_platform_handle_t hPlatform, ur_platform_info_t propName, size_t propSize,
                              void* pPropValue, size_t* pPropSizeRet) {
  return guard([&] {
    const Platform& platform = object(hPlatform);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_PLATFORM_INFO_NAME:
      return answer.text("zesim adapter over Level-Zero");
    case UR_PLATFORM_INFO_VENDOR_NAME:
      return answer.text("zesim");
    case UR_PLATFORM_INFO_VERSION:
      return answer.text(platform.apiVersion());
    case UR_PLATFORM_INFO_EXTENSIONS:
      return answer.text("cl_khr_il_program cl_khr_subgroups");
    case UR_PLATFORM_INFO_PROFILE:
      return answer.text("FULL_PROFILE");
    case UR_PLATFORM_INFO_BACKEND:
      return answer.as<ur_backend_t>(UR_BACKEND_LEVEL_ZERO);
    case UR_PLATFORM_INFO_ADAPTER:
      return answer.handle<ur_adapter_handle_t>(&platform.adapter());
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urPlatformGetApiVersion(ur_platform_handle_t hPlatform, ur_api_version_t* pVersion) {
  return guard([&] {
    object(hPlatform);
    *notNull(pVersion) = UR_API_VERSION_CURRENT;
  });
}

ur_result_t urPlatformGetNativeHandle(ur_platform_handle_t hPlatform, ur_native_handle_t* phNativePlatform) {
  return guard([&] { *notNull(phNativePlatform) = toNative(object(hPlatform).handle()); });
}

ur_result_t urPlatformCreateWithNativeHandle(ur_native_handle_t hNativePlatform, ur_adapter_handle_t hAdapter,
                                             const ur_platform_native_properties_t* /*pProperties*/,
                                             ur_platform_handle_t* phPlatform) {
  return guard([&] {
    for (const auto& platform : object(hAdapter).platforms()) {
      if (toNative(platform->handle()) == hNativePlatform) {
        *notNull(phPlatform) = handleOf<ur_platform_handle_t>(platform.get());
        return;
      }
    }
    refuse(UR_RESULT_ERROR_INVALID_VALUE, "the native handle is not a Level Zero driver handle");
  });
}

ur_result_t urPlatformGetBackendOption(ur_platform_handle_t hPlatform, const char* pFrontendOption,
                                       const char** ppPlatformOption) {
  return guard([&] {
    object(hPlatform);
    const std::string_view option = notNull(pFrontendOption);
    const char*& translated = *notNull(ppPlatformOption);
    if (option.empty())
      translated = "";
    else if (option == "-O0")
      translated = "-ze-opt-disable";
    else if (option == "-O1" || option == "-O2" || option == "-O3")
      translated = "-ze-opt-level=2";
    else if (option == "-ftarget-compile-fast")
      translated = "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'";
    else if (option == "-foffload-fp32-prec-div" || option == "-foffload-fp32-prec-sqrt")
      translated = "-ze-fp32-correctly-rounded-divide-sqrt";
    else
      refuse(UR_RESULT_ERROR_INVALID_VALUE, "the compiler option has no Level Zero counterpart");
  });
}
