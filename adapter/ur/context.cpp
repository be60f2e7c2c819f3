#include "adapter/core/context.h"
#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

ur_result_t urContextCreate(uint32_t DeviceCount, const ur_device_handle_t* phDevices,
                            const ur_context_properties_t* /*pProperties*/, ur_context_handle_t* phContext) {
  return guard([&] { handOut(phContext, make<Context>(objects(notNull(phDevices), DeviceCount))); });
}

ur_result_t urContextCreateWithNativeHandle(ur_native_handle_t hNativeContext, ur_adapter_handle_t /*hAdapter*/,
                                            uint32_t numDevices, const ur_device_handle_t* phDevices,
                                            const ur_context_native_properties_t* pProperties,
                                            ur_context_handle_t* phContext) {
  return guard([&] {
    notNull(phContext);
    handOut(phContext, make<Context>(objects(phDevices, numDevices),
                                     fromNative<ze_context_handle_t>(hNativeContext, pProperties)));
  });
}

ur_result_t urContextRetain(ur_context_handle_t hContext) {
  return retain(hContext);
}

ur_result_t urContextRelease(ur_context_handle_t hContext) {
  return release(hContext);
}

ur_result_t urContextGetInfo(ur_context_handle_t hContext, ur_context_info_t propName, size_t propSize,
                             void* pPropValue, size_t* pPropSizeRet) {
  return guard([&] {
    const Context& context = object(hContext);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_CONTEXT_INFO_NUM_DEVICES:
      return answer.as<uint32_t>(static_cast<uint32_t>(context.devices().size()));
    case UR_CONTEXT_INFO_DEVICES:
      return answer.handles<ur_device_handle_t>(context.devices());
    case UR_CONTEXT_INFO_REFERENCE_COUNT:
      return answer.references(context);
    case UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT:
      return answer.flag(true);
    // The function works. But told so, SYCL would give it pitches and widths in elements, where it takes bytes.
    case UR_CONTEXT_INFO_USM_FILL2D_SUPPORT:
      return answer.flag(false);
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urContextGetNativeHandle(ur_context_handle_t hContext, ur_native_handle_t* phNativeContext) {
  return guard([&] {
    Context& context = object(hContext);
    *notNull(phNativeContext) = toNative(context.handle());
    context.expectForeignMemory();
  });
}

ur_result_t urContextSetExtendedDeleter(ur_context_handle_t hContext, ur_context_extended_deleter_t pfnDeleter,
                                        void* pUserData) {
  return guard(
      [&] { object(hContext).onDestruction([deleter = notNull(pfnDeleter), pUserData] { deleter(pUserData); }); });
}
