#include "mockdriver/api/arguments.h"
#include "mockdriver/api/properties.h"
#include "mockdriver/api/vendor.h"
#include "ze_present.h"

namespace zesim::api {
namespace {

using model::Device;

constexpr uint32_t intelVendorId = 0x8086;
constexpr uint64_t nanosecondsPerSecond = 1'000'000'000;

uint32_t tileCount(const Device& device) {
  return static_cast<uint32_t>(device.tiles.size());
}

void zeDeviceGet(Machine& machine, ze_driver_handle_t driver, uint32_t* count, ze_device_handle_t* devices) {
  requireArray(machine, count, devices, ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  enumerateHandles(machine, count, devices, machine.get<model::Driver>(driver).devices);
}

void zeDeviceGetSubDevices(Machine& machine, ze_device_handle_t device, uint32_t* count, ze_device_handle_t* devices) {
  if (model::effectiveHierarchy(machine.options.hierarchy, machine.cards) != base::Hierarchy::Flat)
    requireArray(machine, count, devices);
  enumerateHandles(machine, count, devices, machine.get<Device>(device).subDevices);
}

void zeDeviceGetRootDevice(Machine& machine, ze_device_handle_t device, ze_device_handle_t* out) {
  const Device* root = machine.get<Device>(device).root;
  required(machine, out, "phRootDevice") = root ? root->as<ze_device_handle_t>() : nullptr;
}

ze_device_property_flags_t flagsOf(const Device& device) {
  const topology::Properties& card = device.properties();
  const auto flag = [](bool present, ze_device_property_flags_t bit) { return present ? bit : 0; };
  return flag(card.integrated, ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) |
         flag(device.root, ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) | flag(card.ecc, ZE_DEVICE_PROPERTY_FLAG_ECC) |
         flag(card.onDemandPaging, ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING);
}

void zeDeviceGetProperties(Machine& machine, ze_device_handle_t device, ze_device_properties_t* out) {
  describeDevice(machine.get<Device>(device), required(machine, out, "pDeviceProperties"));
}

void zeDeviceGetComputeProperties(Machine& machine, ze_device_handle_t handle, ze_device_compute_properties_t* out) {
  const topology::Properties& card = machine.get<Device>(handle).properties();
  ze_device_compute_properties_t& properties = required(machine, out, "pComputeProperties");
  const size_t sizes = std::min<size_t>(card.subGroupSizes.size(), ZE_SUBGROUPSIZE_COUNT);
  answer(properties, {.maxTotalGroupSize = card.maxGroupSize,
                      .maxGroupSizeX = card.maxGroupSize,
                      .maxGroupSizeY = card.maxGroupSize,
                      .maxGroupSizeZ = card.maxGroupSize,
                      .maxGroupCountX = UINT32_MAX,
                      .maxGroupCountY = UINT32_MAX,
                      .maxGroupCountZ = UINT32_MAX,
                      .maxSharedLocalMemory = static_cast<uint32_t>(card.localMemory),
                      .numSubGroupSizes = static_cast<uint32_t>(sizes)});
  std::copy_n(card.subGroupSizes.begin(), sizes, properties.subGroupSizes);
}

void zeDeviceGetModuleProperties(Machine& machine, ze_device_handle_t handle, ze_device_module_properties_t* out) {
  const topology::Properties& card = machine.get<Device>(handle).properties();
  const bool fp64 = card.fp64;
  ze_device_module_properties_t& properties = required(machine, out, "pModuleProperties");
  constexpr ze_device_fp_flags_t ieee = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                                        ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO |
                                        ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
  constexpr ze_device_module_flags_t always =
      ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS | ZE_DEVICE_MODULE_FLAG_DP4A;
  answer(properties, {.spirvVersionSupported = ZE_MAKE_VERSION(1, 4),
                      .flags = fp64 ? always | ZE_DEVICE_MODULE_FLAG_FP64 : always,
                      .fp16flags = ieee,
                      .fp32flags = ieee | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
                      .fp64flags = fp64 ? ieee : 0,
                      .maxArgumentsSize = 2048,
                      .printfBufferSize = 4 * MiB,
                      .nativeKernelSupported = {{'z', 'e', 's', 'i', 'm'}}});

  if (auto* units = findExtension<DotProductProperties>(properties, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                                                        DotProductProperties::type))
    units->flags = DotProductProperties::dp4a | (card.matrixColumns != 0 ? DotProductProperties::dpas : 0);
  if (auto* atomics = findExtension<ze_float_atomic_ext_properties_t>(
          properties, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES)) {
    constexpr ze_device_fp_atomic_ext_flags_t all =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    // Loading and storing 64 bits takes no arithmetic.
    constexpr ze_device_fp_atomic_ext_flags_t moves =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE;
    answer(*atomics, {.fp16Flags = all, .fp32Flags = all, .fp64Flags = fp64 ? all : moves});
  }
}

void zeDeviceGetCommandQueueGroupProperties(Machine& machine, ze_device_handle_t handle, uint32_t* count,
                                            ze_command_queue_group_properties_t* out) {
  const std::vector<model::QueueGroup>& groups = machine.get<Device>(handle).queueGroups;
  requireArray(machine, count, out);
  enumerate(machine, count, out, groups.size(), [&](ze_command_queue_group_properties_t& properties, size_t i) {
    constexpr ze_command_queue_group_property_flags_t copy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    constexpr auto compute =
        copy | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    answer(properties, {.flags = groups[i].computes ? compute : copy,
                        .maxMemoryFillPatternSize = groups[i].maxFillPattern,
                        .numQueues = groups[i].engines});
  });
}

void zeDeviceGetMemoryProperties(Machine& machine, ze_device_handle_t handle, uint32_t* count,
                                 ze_device_memory_properties_t* out) {
  const Device& device = machine.get<Device>(handle);
  // In the order of topology::MemoryType.
  constexpr ze_device_memory_ext_type_t types[] = {ZE_DEVICE_MEMORY_EXT_TYPE_DDR5, ZE_DEVICE_MEMORY_EXT_TYPE_GDDR6,
                                                   ZE_DEVICE_MEMORY_EXT_TYPE_HBM2};
  const ze_device_memory_ext_type_t type = types[static_cast<size_t>(device.properties().memoryType)];
  requireArray(machine, count, out);
  enumerate(machine, count, out, 1, [&](ze_device_memory_properties_t& properties, size_t) {
    answer(properties,
           {.maxClockRate = device.properties().clockMhz, .maxBusWidth = 64, .totalSize = device.memorySize()});
    copyText(properties.name, type == ZE_DEVICE_MEMORY_EXT_TYPE_HBM2 ? "HBM" : "DDR");
    if (auto* detail = findExtension<ze_device_memory_ext_properties_t>(
            properties, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES)) {
      const auto bandwidth =
          static_cast<uint32_t>(device.properties().memoryBandwidth / nanosecondsPerSecond) * tileCount(device);
      answer(*detail, {.type = type,
                       .physicalSize = device.memorySize(),
                       .readBandwidth = bandwidth,
                       .writeBandwidth = bandwidth,
                       .bandwidthUnit = ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC});
    }
  });
}

void zeDeviceGetMemoryAccessProperties(Machine& machine, ze_device_handle_t handle,
                                       ze_device_memory_access_properties_t* out) {
  const topology::Properties& card = machine.get<Device>(handle).properties();
  constexpr ze_memory_access_cap_flags_t atomic = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  answer(
      required(machine, out, "pMemAccessProperties"),
      {.hostAllocCapabilities = card.hostAtomics ? atomic : ze_memory_access_cap_flags_t{ZE_MEMORY_ACCESS_CAP_FLAG_RW},
       .deviceAllocCapabilities = atomic,
       .sharedSingleDeviceAllocCapabilities = atomic,
       .sharedSystemAllocCapabilities = card.sharedSystemMemory ? atomic : 0});
}

void zeDeviceGetCacheProperties(Machine& machine, ze_device_handle_t handle, uint32_t* count,
                                ze_device_cache_properties_t* out) {
  const Device& device = machine.get<Device>(handle);
  // An estimate that scales with the device: half a MiB for each subslice, as on an Arc A770.
  const size_t subslices =
      size_t{device.properties().slices} * device.properties().subslicesPerSlice * tileCount(device);
  requireArray(machine, count, out);
  enumerate(machine, count, out, 1, [&](ze_device_cache_properties_t& properties, size_t) {
    answer(properties, {.cacheSize = subslices * MiB / 2});
  });
}

void zeDeviceGetExternalMemoryProperties(Machine& machine, ze_device_handle_t device,
                                         ze_device_external_memory_properties_t* out) {
  machine.get<Device>(device);
  answer(required(machine, out, "pExternalMemoryProperties"),
         {.memoryAllocationImportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF,
          .memoryAllocationExportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF});
}

void zeDevicePciGetPropertiesExt(Machine& machine, ze_device_handle_t handle, ze_pci_ext_properties_t* out) {
  const Device& device = machine.get<Device>(handle);
  answer(required(machine, out, "pPciProperties"),
         {.address = device.card.pciAddress(), .maxSpeed = pciSpeedOf(device.properties())});
}

/// The first device accesses; the second owns the memory.
const model::Route& askPeer(Machine& machine, ze_device_handle_t accessor, ze_device_handle_t owner) {
  return machine.links.ask(model::from(machine.get<Device>(accessor).card).to(machine.get<Device>(owner).card));
}

void zeDeviceCanAccessPeer(Machine& machine, ze_device_handle_t accessor, ze_device_handle_t owner, ze_bool_t* value) {
  required(machine, value, "value") = askPeer(machine, accessor, owner).claimed;
}

void zeDeviceGetP2PProperties(Machine& machine, ze_device_handle_t accessor, ze_device_handle_t owner,
                              ze_device_p2p_properties_t* out) {
  const model::Route& route = askPeer(machine, accessor, owner);
  ze_device_p2p_properties_t& properties = required(machine, out, "pP2PProperties");
  if (!route.claimed && properties.flags != 0)
    machine.report(
        {.rule = Rule::Suspicious,
         .message = "flags is not 0 on entry, and Intel's driver leaves it as it is where there is no access",
         .hint = "clear the structure before each query"});
  properties.flags = 0;
  if (route.claimed)
    properties.flags |= ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS;
  if (route.claimed && route.atomics)
    properties.flags |= ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS;
  if (auto* bandwidth = findExtension<ze_device_p2p_bandwidth_exp_properties_t>(
          properties, ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES))
    describePeerBandwidth(machine.topology, Accessor<const Device*>(&machine.get<Device>(accessor)),
                          Owner<const Device*>(&machine.get<Device>(owner)), *bandwidth);
}

ze_result_t zeDeviceGetStatus(Machine& machine, ze_device_handle_t device) {
  return machine.get<Device>(device).card.isLost() ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

void zeDeviceGetGlobalTimestamps(Machine& machine, ze_device_handle_t handle, uint64_t* host, uint64_t* ticks) {
  const Device& device = machine.get<Device>(handle);
  const uint64_t now = machine.scheduler.work.readClockNs();
  required(machine, host, "hostTimestamp") = now;
  required(machine, ticks, "deviceTimestamp") = ticksOf(device, now, device.properties().timestampBits);
}

} // namespace

ze_pci_speed_ext_t pciSpeedOf(const topology::Properties& card) {
  if (card.integrated || card.pcieGeneration == 0 || card.pcieWidth == 0)
    return {.genVersion = -1, .width = -1, .maxBandwidth = -1};
  // Bytes a second on one lane, less the line code: 8b/10b up to generation 2, and 128b/130b after.
  const int64_t lane = card.pcieGeneration <= 2 ? int64_t{250'000'000} * card.pcieGeneration
                                                : (int64_t{1'000'000'000} << (card.pcieGeneration - 3)) * 128 / 130;
  return {.genVersion = static_cast<int32_t>(card.pcieGeneration),
          .width = static_cast<int32_t>(card.pcieWidth),
          .maxBandwidth = lane * card.pcieWidth};
}

void describeDevice(const Device& device, ze_device_properties_t& properties) {
  const topology::Properties& card = device.properties();
  // The later structure type asks for ticks a second instead of nanoseconds a tick.
  const bool wantsFrequency = typeOf(properties) == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  answer(properties,
         {.type = ZE_DEVICE_TYPE_GPU,
          .vendorId = intelVendorId,
          .deviceId = card.pciId,
          .flags = flagsOf(device),
          .subdeviceId = device.tile().value_or(0),
          .coreClockRate = card.clockMhz,
          .maxMemAllocSize = device.maxAllocation(),
          .maxHardwareContexts = 65536,
          .numThreadsPerEU = card.threadsPerEu,
          .physicalEUSimdWidth = card.simdWidth,
          .numEUsPerSubslice = card.eusPerSubslice,
          .numSubslicesPerSlice = card.subslicesPerSlice,
          .numSlices = card.slices * tileCount(device),
          .timerResolution = wantsFrequency ? nanosecondsPerSecond / card.timerResolutionNs : card.timerResolutionNs,
          .timestampValidBits = card.timestampBits,
          .kernelTimestampValidBits = card.kernelTimestampBits,
          .uuid = model::uuidOf(device.card, device.tile())});
  copyText(properties.name, card.productName);

  const ze_structure_type_t own =
      wantsFrequency ? ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
  if (auto* ip = findExtension<ze_device_ip_version_ext_t>(properties, own, ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT))
    ip->ipVersion = card.ip.packed();
  if (auto* readOnly = findExtension<ReadOnlyMemoryProperties>(properties, own, ReadOnlyMemoryProperties::type))
    readOnly->capability = ReadOnlyMemoryProperties::enforced;
  if (auto* eus = findExtension<ze_eu_count_ext_t>(properties, own, ZE_STRUCTURE_TYPE_EU_COUNT_EXT))
    eus->numTotalEUs = properties.numSlices * card.subslicesPerSlice * card.eusPerSubslice;
  if (auto* timestamps = findExtension<ze_event_query_kernel_timestamps_ext_properties_t>(
          properties, own, ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_PROPERTIES))
    timestamps->flags =
        ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_KERNEL | ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_SYNCHRONIZED;
#if ZESIM_SPECIFICATION_1_17
  describeNewerCapabilities(card, own, properties);
#endif
}

void addDeviceEntries(EntryTable& table) {
  ZESIM_ENTRY(zeDeviceGet);
  ZESIM_ENTRY(zeDeviceGetSubDevices);
  ZESIM_ENTRY(zeDeviceGetRootDevice);
  ZESIM_ENTRY(zeDeviceGetProperties);
  ZESIM_ENTRY(zeDeviceGetComputeProperties);
  ZESIM_ENTRY(zeDeviceGetModuleProperties);
  ZESIM_ENTRY(zeDeviceGetCommandQueueGroupProperties);
  ZESIM_ENTRY(zeDeviceGetMemoryProperties);
  ZESIM_ENTRY(zeDeviceGetMemoryAccessProperties);
  ZESIM_ENTRY(zeDeviceGetCacheProperties);
  ZESIM_ENTRY(zeDeviceGetExternalMemoryProperties);
  ZESIM_ENTRY(zeDevicePciGetPropertiesExt);
  ZESIM_ENTRY(zeDeviceCanAccessPeer);
  ZESIM_ENTRY(zeDeviceGetP2PProperties);
  ZESIM_ENTRY(zeDeviceGetStatus);
  ZESIM_ENTRY(zeDeviceGetGlobalTimestamps);
}

} // namespace zesim::api
