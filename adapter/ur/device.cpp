#include "adapter/core/platform.h"
#include "adapter/ur/boundary.h"

#include <string_view>

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

bool isOfType(const Device& device, ur_device_type_t wanted) {
  switch (wanted) {
  case UR_DEVICE_TYPE_ALL:
    return true;
  case UR_DEVICE_TYPE_DEFAULT:
  case UR_DEVICE_TYPE_GPU:
    return device.properties().type == ZE_DEVICE_TYPE_GPU;
  case UR_DEVICE_TYPE_CPU:
  case UR_DEVICE_TYPE_FPGA:
  case UR_DEVICE_TYPE_MCA:
  case UR_DEVICE_TYPE_VPU:
    return false;
  default:
    refuse(UR_RESULT_ERROR_INVALID_ENUMERATION, "no such device type");
  }
}

} // namespace

ur_result_t urDeviceGet(ur_platform_handle_t hPlatform, ur_device_type_t DeviceType, uint32_t NumEntries,
                        ur_device_handle_t* phDevices, uint32_t* pNumDevices) {
  return guard([&] {
    std::vector<Device*> matching;
    for (const auto& device : object(hPlatform).devices())
      if (isOfType(*device, DeviceType))
        matching.push_back(device.get());
    listHandles(matching, NumEntries, phDevices, pNumDevices);
  });
}

// Only tiles are counted, and nothing is destroyed before its platform.
ur_result_t urDeviceRetain(ur_device_handle_t hDevice) {
  return guard([&] {
    if (Device& device = object(hDevice); device.parent())
      device.retain();
  });
}

ur_result_t urDeviceRelease(ur_device_handle_t hDevice) {
  return guard([&] {
    if (Device& device = object(hDevice); device.parent())
      device.drop();
  });
}

ur_result_t urDevicePartition(ur_device_handle_t hDevice, const ur_device_partition_properties_t* pProperties,
                              uint32_t NumDevices, ur_device_handle_t* phSubDevices, uint32_t* pNumDevicesRet) {
  return guard([&] {
    Device& device = object(hDevice);
    const ur_device_partition_property_t& how = *notNull(notNull(pProperties)->pProperties);
    demand(how.type == UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN &&
               (how.value.affinity_domain == UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA ||
                how.value.affinity_domain == UR_DEVICE_AFFINITY_DOMAIN_FLAG_NEXT_PARTITIONABLE),
           UR_RESULT_ERROR_INVALID_VALUE, "a device can be divided only into its tiles, which are its NUMA domains");
    listHandles(device.tiles(), NumDevices, phSubDevices, pNumDevicesRet);
    for (size_t index = 0; phSubDevices && index < NumDevices && index < device.tiles().size(); ++index)
      device.tiles()[index]->retain();
  });
}

ur_result_t urDeviceSelectBinary(ur_device_handle_t hDevice, const ur_device_binary_t* pBinaries, uint32_t NumBinaries,
                                 uint32_t* pSelectedBinary) {
  return guard([&] {
    object(hDevice);
    demand(NumBinaries > 0, UR_RESULT_ERROR_INVALID_SIZE, "there are no binaries to choose from");
    for (const std::string_view target : {UR_DEVICE_BINARY_TARGET_SPIRV64_GEN, UR_DEVICE_BINARY_TARGET_SPIRV64}) {
      for (uint32_t index = 0; index < NumBinaries; ++index) {
        if (target == notNull(notNull(pBinaries)[index].pDeviceTargetSpec)) {
          *notNull(pSelectedBinary) = index;
          return;
        }
      }
    }
    refuse(UR_RESULT_ERROR_INVALID_BINARY, "no binary is SPIR-V or compiled for an Intel GPU");
  });
}

ur_result_t urDeviceGetNativeHandle(ur_device_handle_t hDevice, ur_native_handle_t* phNativeDevice) {
  return guard([&] { *notNull(phNativeDevice) = toNative(object(hDevice).handle()); });
}

ur_result_t urDeviceCreateWithNativeHandle(ur_native_handle_t hNativeDevice, ur_adapter_handle_t hAdapter,
                                           const ur_device_native_properties_t* /*pProperties*/,
                                           ur_device_handle_t* phDevice) {
  return guard([&] {
    for (const auto& platform : object(hAdapter).platforms()) {
      if (Device* device = platform->findDevice(reinterpret_cast<ze_device_handle_t>(hNativeDevice))) {
        *notNull(phDevice) = handleOf<ur_device_handle_t>(device);
        if (device->parent())
          device->retain();
        return;
      }
    }
    refuse(UR_RESULT_ERROR_INVALID_VALUE, "the native handle is not a device that a platform lists");
  });
}

ur_result_t urDeviceGetGlobalTimestamps(ur_device_handle_t hDevice, uint64_t* pDeviceTimestamp,
                                        uint64_t* pHostTimestamp) {
  return guard([&] {
    const Device& device = object(hDevice);
    const Device::Clocks clocks = device.clocks();
    if (pDeviceTimestamp)
      *pDeviceTimestamp = device.nanoseconds(clocks.deviceTicks);
    if (pHostTimestamp)
      *pHostTimestamp = clocks.hostNs;
  });
}
