#include "adapter/core/platform.h"
#include "adapter/ur/answer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

/// Each group of queries answers its own, and gives nothing for the rest.
using Reply = std::optional<ur_result_t>;

bool has(uint32_t flags, uint32_t flag) {
  return (flags & flag) != 0;
}

uint32_t translateFlags(uint32_t flags, std::initializer_list<std::pair<uint32_t, uint32_t>> meanings) {
  uint32_t translated = 0;
  for (const auto& [from, to] : meanings)
    if (has(flags, from))
      translated |= to;
  return translated;
}

uint32_t floatCapabilities(ze_device_fp_flags_t flags) {
  return translateFlags(
      flags, {{ZE_DEVICE_FP_FLAG_DENORM, UR_DEVICE_FP_CAPABILITY_FLAG_DENORM},
              {ZE_DEVICE_FP_FLAG_INF_NAN, UR_DEVICE_FP_CAPABILITY_FLAG_INF_NAN},
              {ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST},
              {ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO},
              {ZE_DEVICE_FP_FLAG_ROUND_TO_INF, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF},
              {ZE_DEVICE_FP_FLAG_FMA, UR_DEVICE_FP_CAPABILITY_FLAG_FMA},
              {ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT, UR_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT},
              {ZE_DEVICE_FP_FLAG_SOFT_FLOAT, UR_DEVICE_FP_CAPABILITY_FLAG_SOFT_FLOAT}});
}

uint32_t accessCapabilities(ze_memory_access_cap_flags_t flags) {
  return translateFlags(
      flags,
      {{ZE_MEMORY_ACCESS_CAP_FLAG_RW, UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS},
       {ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC, UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_ACCESS},
       {ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT, UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_CONCURRENT_ACCESS},
       {ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC, UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_CONCURRENT_ACCESS}});
}

bool hasHalf(const Device& device) {
  return has(device.modules().flags, ZE_DEVICE_MODULE_FLAG_FP16);
}

bool hasDouble(const Device& device) {
  return has(device.modules().flags, ZE_DEVICE_MODULE_FLAG_FP64);
}

bool hasAtomic64(const Device& device) {
  return has(device.modules().flags, ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS);
}

std::string extensions(const Device& device) {
  std::string names =
      "cl_khr_il_program cl_khr_subgroups cl_intel_subgroups cl_intel_subgroups_short "
      "cl_intel_required_subgroup_size ur_exp_usm_p2p ur_exp_command_buffer ur_exp_multi_device_compile";
  if (hasHalf(device))
    names += " cl_khr_fp16";
  if (hasDouble(device))
    names += " cl_khr_fp64";
  if (hasAtomic64(device))
    names += " cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
  if (device.platform().hasExtension(ZE_BFLOAT16_CONVERSIONS_EXT_NAME))
    names += " cl_intel_bfloat16_conversions";
  return names;
}

Reply identity(Device& device, ur_device_info_t query, const Answer& answer) {
  constexpr uint32_t intel = 0x8086;
  switch (query) {
  case UR_DEVICE_INFO_TYPE:
    return answer.as<ur_device_type_t>(device.properties().type == ZE_DEVICE_TYPE_VPU ? UR_DEVICE_TYPE_VPU
                                                                                      : UR_DEVICE_TYPE_GPU);
  case UR_DEVICE_INFO_VENDOR_ID:
    return answer.as<uint32_t>(device.properties().vendorId);
  case UR_DEVICE_INFO_DEVICE_ID:
    return answer.as<uint32_t>(device.properties().deviceId);
  case UR_DEVICE_INFO_IP_VERSION:
    return answer.as<uint32_t>(device.properties().ipVersion);
  case UR_DEVICE_INFO_NAME:
    return answer.text(device.properties().name);
  case UR_DEVICE_INFO_VENDOR:
    return answer.text(device.properties().vendorId == intel ? "Intel(R) Corporation"
                                                             : fmt::format("{:#06x}", device.properties().vendorId));
  case UR_DEVICE_INFO_DRIVER_VERSION:
    return answer.text(device.platform().driverVersion());
  case UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION:
    return answer.text(device.platform().apiVersion());
  case UR_DEVICE_INFO_VERSION: {
    const uint32_t ip = device.properties().ipVersion;
    return answer.text(fmt::format("{}.{}.{}", ip >> 22, (ip >> 14) & 0xff, ip & 0x3f));
  }
  case UR_DEVICE_INFO_PROFILE:
    return answer.text("FULL_PROFILE");
  case UR_DEVICE_INFO_EXTENSIONS:
    return answer.text(extensions(device));
  case UR_DEVICE_INFO_UUID:
    return answer.bytes(device.properties().uuid.id, sizeof device.properties().uuid.id);
  case UR_DEVICE_INFO_PCI_ADDRESS:
    if (const auto& pci = device.root().pciAddress())
      return answer.text(fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci->domain, pci->bus, pci->device, pci->function));
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  case UR_DEVICE_INFO_PLATFORM:
    return answer.handle<ur_platform_handle_t>(&device.platform());
  case UR_DEVICE_INFO_REFERENCE_COUNT:
    return answer.references(device);
  default:
    return std::nullopt;
  }
}

Reply partitioning(Device& device, ur_device_info_t query, const Answer& answer) {
  switch (query) {
  case UR_DEVICE_INFO_PARENT_DEVICE:
    return answer.handle<ur_device_handle_t>(device.parent());
  case UR_DEVICE_INFO_PARTITION_MAX_SUB_DEVICES:
    return answer.as<uint32_t>(static_cast<uint32_t>(device.tiles().size()));
  case UR_DEVICE_INFO_SUPPORTED_PARTITIONS:
    return answer.list(std::vector(device.tiles().empty() ? 0 : 1, UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN));
  case UR_DEVICE_INFO_PARTITION_AFFINITY_DOMAIN:
    return answer.as<uint32_t>(device.tiles().empty() ? 0
                                                      : UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA |
                                                            UR_DEVICE_AFFINITY_DOMAIN_FLAG_NEXT_PARTITIONABLE);
  case UR_DEVICE_INFO_PARTITION_TYPE: {
    const ur_device_partition_property_t byTile{UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                {.affinity_domain = UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA}};
    return answer.list(std::vector(device.parent() ? 1 : 0, byTile));
  }
  case UR_DEVICE_INFO_COMPOSITE_DEVICE:
    return answer.handle<ur_device_handle_t>(device.platform().compositeOf(device));
  case UR_DEVICE_INFO_COMPONENT_DEVICES:
    if (const std::vector<Device*> components = device.platform().componentsOf(device); !components.empty())
      return answer.handles<ur_device_handle_t>(components);
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  default:
    return std::nullopt;
  }
}

Reply execution(Device& device, ur_device_info_t query, const Answer& answer) {
  const auto subGroupSizes = [&] {
    return std::span(device.compute().subGroupSizes, device.compute().numSubGroupSizes);
  };
  const auto subslices = [&] { return device.properties().numSlices * device.properties().numSubslicesPerSlice; };
  switch (query) {
  case UR_DEVICE_INFO_MAX_COMPUTE_UNITS:
  case UR_DEVICE_INFO_GPU_EU_COUNT:
    return answer.as<uint32_t>(subslices() * device.properties().numEUsPerSubslice);
  case UR_DEVICE_INFO_NUM_COMPUTE_UNITS:
    return answer.as<uint32_t>(subslices());
  case UR_DEVICE_INFO_GPU_EU_SIMD_WIDTH:
    return answer.as<uint32_t>(device.properties().physicalEUSimdWidth);
  case UR_DEVICE_INFO_GPU_EU_SLICES:
    return answer.as<uint32_t>(device.properties().numSlices);
  case UR_DEVICE_INFO_GPU_EU_COUNT_PER_SUBSLICE:
    return answer.as<uint32_t>(device.properties().numEUsPerSubslice);
  case UR_DEVICE_INFO_GPU_SUBSLICES_PER_SLICE:
    return answer.as<uint32_t>(device.properties().numSubslicesPerSlice);
  case UR_DEVICE_INFO_GPU_HW_THREADS_PER_EU:
    return answer.as<uint32_t>(device.properties().numThreadsPerEU);
  case UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY:
    return answer.as<uint32_t>(device.properties().coreClockRate);
  case UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION:
    return answer.as<size_t>(std::max<size_t>(device.nanoseconds(1), 1));
  case UR_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS:
    return answer.as<uint32_t>(3);
  case UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES: {
    const auto& compute = device.compute();
    return answer.list(std::array<size_t, 3>{compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ});
  }
  case UR_DEVICE_INFO_MAX_WORK_GROUPS_3D: {
    const auto& compute = device.compute();
    return answer.list(std::array<size_t, 3>{compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ});
  }
  case UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE:
    return answer.as<size_t>(device.compute().maxTotalGroupSize);
  case UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL:
    return answer.list(subGroupSizes());
  case UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS:
    return answer.as<uint32_t>(subGroupSizes().empty() ? 0
                                                       : device.compute().maxTotalGroupSize /
                                                             std::max(std::ranges::min(subGroupSizes()), 1U));
  case UR_DEVICE_INFO_MAX_COMPUTE_QUEUE_INDICES:
    return answer.as<uint32_t>(device.computeGroup().engines);
  case UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES:
    return answer.as<uint32_t>(
        device.computeGroup().cooperative ? uint32_t{UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE} : 0);
  case UR_DEVICE_INFO_QUEUE_PROPERTIES:
  case UR_DEVICE_INFO_QUEUE_ON_HOST_PROPERTIES:
    return answer.as<uint32_t>(UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE | UR_QUEUE_FLAG_PROFILING_ENABLE |
                               UR_QUEUE_FLAG_PRIORITY_LOW | UR_QUEUE_FLAG_PRIORITY_HIGH |
                               UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE);
  case UR_DEVICE_INFO_EXECUTION_CAPABILITIES:
    return answer.as<uint32_t>(UR_DEVICE_EXEC_CAPABILITY_FLAG_KERNEL);
  default:
    return std::nullopt;
  }
}

Reply language(Device& device, ur_device_info_t query, const Answer& answer) {
  switch (query) {
  case UR_DEVICE_INFO_IL_VERSION: {
    const uint32_t version = device.modules().spirvVersionSupported;
    return answer.text(fmt::format("SPIR-V_{}.{}", ZE_MAJOR_VERSION(version), ZE_MINOR_VERSION(version)));
  }
  case UR_DEVICE_INFO_BUILT_IN_KERNELS:
    return answer.text("");
  case UR_DEVICE_INFO_SINGLE_FP_CONFIG:
    return answer.as<uint32_t>(floatCapabilities(device.modules().fp32flags));
  case UR_DEVICE_INFO_HALF_FP_CONFIG:
    return answer.as<uint32_t>(hasHalf(device) ? floatCapabilities(device.modules().fp16flags) : 0);
  case UR_DEVICE_INFO_DOUBLE_FP_CONFIG:
    return answer.as<uint32_t>(hasDouble(device) ? floatCapabilities(device.modules().fp64flags) : 0);
  case UR_DEVICE_INFO_ATOMIC_64:
    return answer.flag(hasAtomic64(device));
  case UR_DEVICE_INFO_BFLOAT16_CONVERSIONS_NATIVE:
    return answer.flag(device.platform().hasExtension(ZE_BFLOAT16_CONVERSIONS_EXT_NAME));
  case UR_DEVICE_INFO_MAX_PARAMETER_SIZE:
    return answer.as<size_t>(device.modules().maxArgumentsSize);
  case UR_DEVICE_INFO_PRINTF_BUFFER_SIZE:
    return answer.as<size_t>(device.modules().printfBufferSize);
  // Level Zero does not give vector widths; these are what Intel's OpenCL driver reports.
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_CHAR:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR:
    return answer.as<uint32_t>(16);
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_SHORT:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT:
    return answer.as<uint32_t>(8);
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_INT:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT:
    return answer.as<uint32_t>(4);
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG:
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_FLOAT:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT:
    return answer.as<uint32_t>(1);
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_DOUBLE:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE:
    return answer.as<uint32_t>(hasDouble(device) ? 1 : 0);
  case UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_HALF:
  case UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF:
    return answer.as<uint32_t>(hasHalf(device) ? 8 : 0);
  case UR_DEVICE_INFO_ATOMIC_MEMORY_ORDER_CAPABILITIES:
  case UR_DEVICE_INFO_ATOMIC_FENCE_ORDER_CAPABILITIES:
    return answer.as<uint32_t>(UR_MEMORY_ORDER_CAPABILITY_FLAG_RELAXED | UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQUIRE |
                               UR_MEMORY_ORDER_CAPABILITY_FLAG_RELEASE | UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQ_REL |
                               UR_MEMORY_ORDER_CAPABILITY_FLAG_SEQ_CST);
  case UR_DEVICE_INFO_ATOMIC_MEMORY_SCOPE_CAPABILITIES:
  case UR_DEVICE_INFO_ATOMIC_FENCE_SCOPE_CAPABILITIES:
    return answer.as<uint32_t>(UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_ITEM | UR_MEMORY_SCOPE_CAPABILITY_FLAG_SUB_GROUP |
                               UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_GROUP | UR_MEMORY_SCOPE_CAPABILITY_FLAG_DEVICE |
                               UR_MEMORY_SCOPE_CAPABILITY_FLAG_SYSTEM);
  default:
    return std::nullopt;
  }
}

/// The smallest value over the device's memories.
ur_result_t slowestMemory(const Device& device, uint32_t ze_device_memory_properties_t::* field, const Answer& answer) {
  if (device.memories().empty())
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  return answer.as<uint32_t>(std::ranges::min(device.memories(), {}, field).*field);
}

Reply memory(Device& device, ur_device_info_t query, const Answer& answer) {
  switch (query) {
  case UR_DEVICE_INFO_ADDRESS_BITS:
  case UR_DEVICE_INFO_GLOBAL_MEM_CACHELINE_SIZE:
  case UR_DEVICE_INFO_MAX_CONSTANT_ARGS:
    return answer.as<uint32_t>(64);
  case UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN:
    return answer.as<uint32_t>(8); // in bits: a sub-buffer may start at any byte
  case UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE:
  case UR_DEVICE_INFO_MAX_CONSTANT_BUFFER_SIZE:
    return answer.as<uint64_t>(device.allocationLimit());
  case UR_DEVICE_INFO_GLOBAL_MEM_SIZE:
    return answer.as<uint64_t>(device.totalMemory());
  case UR_DEVICE_INFO_GLOBAL_MEM_FREE:
    if (const std::optional<uint64_t> free = device.freeMemory())
      return answer.as<uint64_t>(*free);
    return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  case UR_DEVICE_INFO_MEMORY_CLOCK_RATE:
    return slowestMemory(device, &ze_device_memory_properties_t::maxClockRate, answer);
  case UR_DEVICE_INFO_MEMORY_BUS_WIDTH:
    return slowestMemory(device, &ze_device_memory_properties_t::maxBusWidth, answer);
  case UR_DEVICE_INFO_GLOBAL_MEM_CACHE_TYPE:
    return answer.as<ur_device_mem_cache_type_t>(UR_DEVICE_MEM_CACHE_TYPE_READ_WRITE_CACHE);
  case UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE:
    return answer.as<uint64_t>(device.caches().empty() ? 0 : device.caches().front().cacheSize);
  case UR_DEVICE_INFO_LOCAL_MEM_TYPE:
    return answer.as<ur_device_local_mem_type_t>(UR_DEVICE_LOCAL_MEM_TYPE_LOCAL);
  case UR_DEVICE_INFO_LOCAL_MEM_SIZE:
    return answer.as<uint64_t>(device.compute().maxSharedLocalMemory);
  case UR_DEVICE_INFO_ERROR_CORRECTION_SUPPORT:
    return answer.flag(has(device.properties().flags, ZE_DEVICE_PROPERTY_FLAG_ECC));
  case UR_DEVICE_INFO_HOST_UNIFIED_MEMORY:
    return answer.flag(has(device.properties().flags, ZE_DEVICE_PROPERTY_FLAG_INTEGRATED));
  case UR_DEVICE_INFO_USM_HOST_SUPPORT:
    return answer.as<uint32_t>(accessCapabilities(device.memoryAccess().hostAllocCapabilities));
  case UR_DEVICE_INFO_USM_DEVICE_SUPPORT:
    return answer.as<uint32_t>(accessCapabilities(device.memoryAccess().deviceAllocCapabilities));
  case UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT:
    return answer.as<uint32_t>(accessCapabilities(device.memoryAccess().sharedSingleDeviceAllocCapabilities));
  case UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT:
    return answer.as<uint32_t>(accessCapabilities(device.memoryAccess().sharedCrossDeviceAllocCapabilities));
  case UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT:
    return answer.as<uint32_t>(accessCapabilities(device.memoryAccess().sharedSystemAllocCapabilities));
  default:
    return std::nullopt;
  }
}

/// What depends on the adapter and not on the device.
ur_result_t features(ur_device_info_t query, const Answer& answer) {
  switch (query) {
  case UR_DEVICE_INFO_AVAILABLE:
  case UR_DEVICE_INFO_COMPILER_AVAILABLE:
  case UR_DEVICE_INFO_LINKER_AVAILABLE:
  case UR_DEVICE_INFO_ENDIAN_LITTLE:
  case UR_DEVICE_INFO_PREFERRED_INTEROP_USER_SYNC:
  case UR_DEVICE_INFO_ESIMD_SUPPORT:
  case UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT:
  case UR_DEVICE_INFO_GLOBAL_VARIABLE_SUPPORT:
  case UR_DEVICE_INFO_USM_POOL_SUPPORT:
  case UR_DEVICE_INFO_PROGRAM_SET_SPECIALIZATION_CONSTANTS:
  case UR_DEVICE_INFO_USE_NATIVE_ASSERT:
  case UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP:
  case UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP:
  case UR_DEVICE_INFO_MULTI_DEVICE_COMPILE_SUPPORT_EXP:
  case UR_DEVICE_INFO_USM_CONTEXT_MEMCPY_SUPPORT_EXP:
  case UR_DEVICE_INFO_COMMAND_BUFFER_SUPPORT_EXP:
  case UR_DEVICE_INFO_ASYNC_USM_ALLOCATIONS_SUPPORT_EXP:
  case UR_DEVICE_INFO_MEMORY_EXPORT_EXPORTABLE_DEVICE_MEM_EXP:
    return answer.flag(true);
  case UR_DEVICE_INFO_IMAGE_SUPPORT:
  case UR_DEVICE_INFO_IMAGE_SRGB:
  case UR_DEVICE_INFO_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
  case UR_DEVICE_INFO_KERNEL_SET_SPECIALIZATION_CONSTANTS:
  case UR_DEVICE_INFO_ASYNC_BARRIER:
  case UR_DEVICE_INFO_MEM_CHANNEL_SUPPORT:
  case UR_DEVICE_INFO_HOST_PIPE_READ_WRITE_SUPPORT:
  case UR_DEVICE_INFO_COMMAND_BUFFER_EVENT_SUPPORT_EXP:
  case UR_DEVICE_INFO_COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_SHARED_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_1D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_2D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_MIPMAP_SUPPORT_EXP:
  case UR_DEVICE_INFO_MIPMAP_ANISOTROPY_SUPPORT_EXP:
  case UR_DEVICE_INFO_MIPMAP_LEVEL_REFERENCE_SUPPORT_EXP:
  case UR_DEVICE_INFO_EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP:
  case UR_DEVICE_INFO_EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP:
  case UR_DEVICE_INFO_CUBEMAP_SUPPORT_EXP:
  case UR_DEVICE_INFO_CUBEMAP_SEAMLESS_FILTERING_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_1D_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_2D_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_3D_SUPPORT_EXP:
  case UR_DEVICE_INFO_IMAGE_ARRAY_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_UNIQUE_ADDRESSING_PER_DIM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLE_1D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_SAMPLE_2D_USM_SUPPORT_EXP:
  case UR_DEVICE_INFO_BINDLESS_IMAGES_GATHER_SUPPORT_EXP:
  case UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP:
  case UR_DEVICE_INFO_LOW_POWER_EVENTS_SUPPORT_EXP:
  case UR_DEVICE_INFO_BUILD_ON_SUBDEVICE: // SYCL's cache on disk would look for the tile among the program's devices
    return answer.flag(false);
  case UR_DEVICE_INFO_COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP:
    return answer.as<uint32_t>(UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_KERNEL_ARGUMENTS |
                               UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_LOCAL_WORK_SIZE |
                               UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_GLOBAL_WORK_SIZE |
                               UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_GLOBAL_WORK_OFFSET |
                               UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_KERNEL_HANDLE);
  case UR_DEVICE_INFO_MAX_READ_IMAGE_ARGS:
  case UR_DEVICE_INFO_MAX_WRITE_IMAGE_ARGS:
  case UR_DEVICE_INFO_MAX_READ_WRITE_IMAGE_ARGS:
  case UR_DEVICE_INFO_MAX_SAMPLERS:
  case UR_DEVICE_INFO_QUEUE_ON_DEVICE_PROPERTIES:
  case UR_DEVICE_INFO_IMAGE_PITCH_ALIGN_EXP:
  case UR_DEVICE_INFO_MIPMAP_MAX_ANISOTROPY_EXP:
  case UR_DEVICE_INFO_2D_BLOCK_ARRAY_CAPABILITIES_EXP:
    return answer.as<uint32_t>(0);
  case UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH:
  case UR_DEVICE_INFO_IMAGE2D_MAX_HEIGHT:
  case UR_DEVICE_INFO_IMAGE3D_MAX_WIDTH:
  case UR_DEVICE_INFO_IMAGE3D_MAX_HEIGHT:
  case UR_DEVICE_INFO_IMAGE3D_MAX_DEPTH:
  case UR_DEVICE_INFO_IMAGE_MAX_BUFFER_SIZE:
  case UR_DEVICE_INFO_IMAGE_MAX_ARRAY_SIZE:
  case UR_DEVICE_INFO_MAX_IMAGE_LINEAR_WIDTH_EXP:
  case UR_DEVICE_INFO_MAX_IMAGE_LINEAR_HEIGHT_EXP:
  case UR_DEVICE_INFO_MAX_IMAGE_LINEAR_PITCH_EXP:
    return answer.as<size_t>(0);
  default:
    return query <= UR_DEVICE_INFO_MEMORY_EXPORT_EXPORTABLE_DEVICE_MEM_EXP ? UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION
                                                                           : UR_RESULT_ERROR_INVALID_ENUMERATION;
  }
}

} // namespace

ur_result_t urDeviceGetInfo(ur_device_handle_t hDevice, ur_device_info_t propName, size_t propSize, void* pPropValue,
                            size_t* pPropSizeRet) {
  return guard([&] {
    Device& device = object(hDevice);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    for (const auto group : {identity, partitioning, execution, language, memory})
      if (const Reply reply = group(device, propName, answer))
        return *reply;
    return features(propName, answer);
  });
}
