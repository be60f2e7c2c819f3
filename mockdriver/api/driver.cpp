#include "mockdriver/api/arguments.h"
#include "mockdriver/api/properties.h"
#include "mockdriver/api/vendor.h"
#include "ze_present.h"

#include <fmt/core.h>

#include <cstring>

namespace zesim::api {
namespace {

using model::Driver;

/// Runtimes take the minor version for a promise of its functions, so it is never above what the build simulates.
constexpr uint32_t newestSimulated = ZESIM_SPECIFICATION_1_17 ? 17 : 12;

uint32_t minorVersionOf(const Machine& machine) {
  return std::min(machine.topology.release.minor, newestSimulated);
}

/// ZE_extension_driver_ddi_handles must stay out: its layout differs between loaders.
constexpr std::string_view extensions[] = {
    "ZE_experimental_event_pool_counter_based",
    "ZE_experimental_global_offset",
    "ZE_experimental_immediate_command_list_append",
    "ZE_experimental_module_program",
    "ZE_experimental_relaxed_allocation_limits",
    "ZE_extension_device_ip_version",
    "ZE_extension_device_memory_properties",
    "ZE_extension_eu_count",
    "ZE_extension_event_query_kernel_timestamps",
    "ZE_extension_float_atomics",
    "ZE_extension_kernel_max_group_size_properties",
    "ZE_extension_linkage_inspection",
    "ZE_extension_linkonce_odr",
    "ZE_extension_memory_free_policies",
    "ZE_extension_pci_properties",
    "ZE_extension_subgroups",
    "ZE_intel_get_driver_version_string",
    "ZE_experimental_bandwidth_properties",
    "ZE_experimental_fabric",
    "ZE_experimental_event_query_timestamps",
    "ZE_experimental_bindless_image",
    "ZE_experimental_image_memory_properties",
    "ZE_extension_image_copy",
    "ZE_extension_image_query_alloc_properties",
    "ZE_extension_image_view",
    "ZE_intel_experimental_device_module_dp_properties",
};

/// It is listed from a release of Intel's driver on, if the build has the function.
struct NewerExtension {
  std::string_view name;
  uint32_t minor;
  std::string_view firstRelease;
  Function function;
};

constexpr NewerExtension newerExtensions[] = {
    // Intel's source has had this only since 25.27, but SYCL cannot update a graph without it.
    {"ZE_experimental_mutable_command_list", 1, "25.18", Function::zeCommandListUpdateMutableCommandsExp},
    {"ZE_extension_device_vector_sizes", 0, "25.27", Function::zeDeviceGetVectorWidthPropertiesExt},
    {"ZE_experimental_record_replay_graph", 0, "25.40", Function::zeGraphCreateExp},
    {"ZE_extension_record_replay_graph", 0, "26.27", Function::zeGraphCreateExt},
};

/// Names under which a function could be looked up before the specification had it.
constexpr std::pair<std::string_view, Function> olderNames[] = {
    {"zeCommandListAppendGraphExp", Function::zeCommandListAppendGraphExt},
    {"zeCommandListBeginCaptureIntoGraphExp", Function::zeCommandListBeginCaptureIntoGraphExt},
    {"zeCommandListBeginGraphCaptureExp", Function::zeCommandListBeginGraphCaptureExt},
    {"zeCommandListGetGraphExp", Function::zeCommandListGetGraphExt},
    {"zeExecutableGraphDestroyExp", Function::zeExecutableGraphDestroyExt},
    {"zeGraphDestroyExp", Function::zeGraphDestroyExt},
    {"zeGraphDumpContentsExp", Function::zeGraphDumpContentsExt},
    {"zeGraphSetDestructionCallbackExp", Function::zeGraphSetDestructionCallbackExt},
    {"zexCounterBasedEventCloseIpcHandle", Function::zeEventCounterBasedCloseIpcHandle},
    {"zexCounterBasedEventGetIpcHandle", Function::zeEventCounterBasedGetIpcHandle},
    {"zexCounterBasedEventOpenIpcHandle", Function::zeEventCounterBasedOpenIpcHandle},
    {"zexEventGetDeviceAddress", Function::zeEventCounterBasedGetDeviceAddress},
};

/// Runtimes choose code paths by whether these can be looked up. The names of releases sort by age.
bool releaseKnows(const topology::DriverRelease& release, Function function) {
  if (function == Function::zeCommandListAppendHostFunction)
    return release.name >= "25.48";
  if (function == Function::zeGraphGetIdExt)
    return release.name >= "26.27";
  return functionName(function).find("Graph") == std::string_view::npos || release.name >= "25.31";
}

void* simulated(Function function) {
  return entryTable()[static_cast<size_t>(function)];
}

ze_result_t zeInit(Machine& machine, ze_init_flags_t flags) {
  const bool wantsGpu = flags == 0 || (flags & ZE_INIT_FLAG_GPU_ONLY) != 0;
  return wantsGpu && !machine.drivers.empty() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

void zeDriverGet(Machine& machine, uint32_t* count, ze_driver_handle_t* drivers) {
  requireArray(machine, count, drivers, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  enumerateHandles(machine, count, drivers, machine.drivers);
}

#ifdef ZESIM_HAS_zeInitDrivers
ze_result_t zeInitDrivers(Machine& machine, uint32_t* count, ze_driver_handle_t* drivers,
                          ze_init_driver_type_desc_t* desc) {
  if ((required(machine, desc, "desc").flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU) == 0 || machine.drivers.empty()) {
    required(machine, count, "pCount") = 0;
    return ZE_RESULT_ERROR_UNINITIALIZED;
  }
  zeDriverGet(machine, count, drivers);
  return ZE_RESULT_SUCCESS;
}
#endif

void zeDriverGetApiVersion(Machine& machine, ze_driver_handle_t driver, ze_api_version_t* version) {
  machine.get<Driver>(driver);
  const uint32_t minor = std::min(machine.topology.release.apiMinor(), newestSimulated);
  required(machine, version, "version") =
      std::min(ZE_API_VERSION_CURRENT, static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, minor)));
}

void zeDriverGetProperties(Machine& machine, ze_driver_handle_t handle, ze_driver_properties_t* out) {
  const Driver& driver = machine.get<Driver>(handle);
  ze_driver_properties_t& properties = required(machine, out, "pDriverProperties");
  answer(properties, {.uuid = {{'z', 'e', 's', 'i', 'm'}},
                      .driverVersion = 1 << 24 | minorVersionOf(machine) << 16 | machine.topology.release.build});
  std::memcpy(properties.uuid.id + 8, &driver.number, sizeof driver.number);
  if (auto* free = findExtension<ze_driver_memory_free_ext_properties_t>(
          properties, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES))
    free->freePolicies =
        ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE | ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE;
}

void zeDriverGetIpcProperties(Machine& machine, ze_driver_handle_t driver, ze_driver_ipc_properties_t* properties) {
  machine.get<Driver>(driver);
  required(machine, properties, "pIpcProperties").flags = ZE_IPC_PROPERTY_FLAG_MEMORY | ZE_IPC_PROPERTY_FLAG_EVENT_POOL;
}

void zeDriverGetExtensionProperties(Machine& machine, ze_driver_handle_t driver, uint32_t* count,
                                    ze_driver_extension_properties_t* properties) {
  machine.get<Driver>(driver);
  std::vector<std::pair<std::string_view, uint32_t>> listed;
  for (const std::string_view name : extensions)
    listed.emplace_back(name, 0);
  for (const NewerExtension& newer : newerExtensions)
    if (machine.topology.release.name >= newer.firstRelease && simulated(newer.function))
      listed.emplace_back(newer.name, newer.minor);
  enumerate(machine, count, properties, listed.size(), [&](ze_driver_extension_properties_t& extension, size_t i) {
    copyText(extension.name, listed[i].first);
    extension.version = ZE_MAKE_VERSION(1, listed[i].second);
  });
}

ze_result_t zeDriverGetExtensionFunctionAddress(Machine& machine, ze_driver_handle_t driver, const char* name,
                                                void** address) {
  machine.get<Driver>(driver);
  requirePointer(machine, name, "name");
  const auto* older = std::ranges::find(olderNames, name, &std::pair<std::string_view, Function>::first);
  const std::optional<Function> function = older != std::end(olderNames) ? older->second : parseFunction(name);
  required(machine, address, "ppFunctionAddress") =
      function && releaseKnows(machine.topology.release, *function) ? simulated(*function) : nullptr;
  // Runtimes ask for many optional functions, so a miss is no finding.
  return *address ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

void zeDriverGetLastErrorDescription(Machine& machine, ze_driver_handle_t driver, const char** text) {
  machine.get<Driver>(driver);
  required(machine, text, "ppString") = ""; // findings carry the explanations
}

void zeIntelGetDriverVersionString(Machine& machine, ze_driver_handle_t driver, char* text, size_t* size) {
  machine.get<Driver>(driver);
  const std::string version = driverVersionText(machine);
  size_t& length = required(machine, size, "pVersionSize");
  length = length == 0 || !text ? version.size() : version.copy(text, length);
}

ze_result_t zexDriverImportExternalPointer(Machine& machine, ze_driver_handle_t driver, void* pointer, size_t size) {
  machine.get<Driver>(driver);
  const model::Range range = model::rangeAt(pointer, size);
  if (size == 0 || machine.memory.addresses.isDeviceAddress(range.begin) ||
      host::checkPages(range, host::Permission::Read) != host::PageState::Usable)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the imported range is not mapped host memory");
  std::vector<model::Range>& imported = machine.memory.importedHostRanges;
  const auto other = std::ranges::find_if(imported, [&](model::Range known) { return known.overlaps(range); });
  if (other == imported.end())
    imported.push_back(range);
  else if (!other->covers(range))
    return ZE_RESULT_ERROR_OVERLAPPING_REGIONS;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zexDriverReleaseImportedPointer(Machine& machine, ze_driver_handle_t driver, void* pointer) {
  machine.get<Driver>(driver);
  const auto imported = machine.memory.findImport(reinterpret_cast<uintptr_t>(pointer));
  if (imported == machine.memory.importedHostRanges.end())
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  machine.memory.importedHostRanges.erase(imported);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zexDriverGetHostPointerBaseAddress(Machine& machine, ze_driver_handle_t driver, void* pointer,
                                               void** base) {
  machine.get<Driver>(driver);
  const auto imported = machine.memory.findImport(reinterpret_cast<uintptr_t>(pointer));
  if (imported == machine.memory.importedHostRanges.end())
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (base)
    *base = reinterpret_cast<void*>(imported->begin);
  return ZE_RESULT_SUCCESS;
}

} // namespace

std::string driverVersionText(const Machine& machine) {
  return fmt::format("1.{}.{}", minorVersionOf(machine), machine.topology.release.build);
}

void addDriverEntries(EntryTable& table) {
  ZESIM_ENTRY(zeInit);
#ifdef ZESIM_HAS_zeInitDrivers
  ZESIM_ENTRY(zeInitDrivers);
#endif
  ZESIM_ENTRY(zeDriverGet);
  ZESIM_ENTRY(zeDriverGetApiVersion);
  ZESIM_ENTRY(zeDriverGetProperties);
  ZESIM_ENTRY(zeDriverGetIpcProperties);
  ZESIM_ENTRY(zeDriverGetExtensionProperties);
  ZESIM_ENTRY(zeDriverGetExtensionFunctionAddress);
  ZESIM_ENTRY(zeDriverGetLastErrorDescription);
  ZESIM_ENTRY(zeIntelGetDriverVersionString);
  ZESIM_ENTRY(zexDriverImportExternalPointer);
  ZESIM_ENTRY(zexDriverReleaseImportedPointer);
  ZESIM_ENTRY(zexDriverGetHostPointerBaseAddress);
}

} // namespace zesim::api
