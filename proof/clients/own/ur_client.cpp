// zesim's adapter through its ur* entry points, with no loader.

#include "proof/clients/ur_client.h"
#include "adapter/ur/instance.h"
#include "proof/clients/own/options.h"

#include <cstdio>
#include <map>

namespace zesim::proof {
namespace {

static_assert(sizeof(ur::Code) == sizeof(ur_result_t) && sizeof(ur_bool_t) == 1);
static_assert(ur::adapterInfoVersion == UR_ADAPTER_INFO_VERSION &&
              ur::platformInfoVendorName == UR_PLATFORM_INFO_VENDOR_NAME);
static_assert(ur::deviceTypeGpu == UR_DEVICE_TYPE_GPU &&
              ur::deviceInfoP2PSupport == UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP);
static_assert(ur::peerInfoAccess == UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT &&
              ur::peerInfoAtomics == UR_EXP_PEER_INFO_UR_PEER_ATOMICS_SUPPORT);
static_assert(ur::contextInfoMemcpy2D == UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT &&
              ur::contextInfoFill2D == UR_CONTEXT_INFO_USM_FILL2D_SUPPORT);
static_assert(ur::memFlagReadWrite == UR_MEM_FLAG_READ_WRITE && ur::mapFlagRead == UR_MAP_FLAG_READ &&
              ur::mapFlagWrite == UR_MAP_FLAG_WRITE);
static_assert(ur::queueFlagOutOfOrder == UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE &&
              ur::kernelExecInfoIndirectAccess == UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS);
static_assert(ur::QueueProperties().stype == UR_STRUCTURE_TYPE_QUEUE_PROPERTIES &&
              offsetof(ur::QueueProperties, flags) == offsetof(ur_queue_properties_t, flags));
static_assert(ur::PartitionProperty().type == UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN &&
              ur::PartitionProperty().domain == UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA &&
              sizeof(ur::PartitionProperty) == sizeof(ur_device_partition_property_t));
static_assert(ur::PartitionProperties().stype == UR_STRUCTURE_TYPE_DEVICE_PARTITION_PROPERTIES &&
              offsetof(ur::PartitionProperties, count) == offsetof(ur_device_partition_properties_t, PropCount));
static_assert(ur::GraphDescription().stype == UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_DESC &&
              sizeof(ur::GraphDescription) == sizeof(ur_exp_command_buffer_desc_t));
static_assert(ur::PointerUpdate().stype == UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_UPDATE_POINTER_ARG_DESC &&
              sizeof(ur::PointerUpdate) == sizeof(ur_exp_command_buffer_update_pointer_arg_desc_t));
static_assert(ur::LaunchUpdate().stype == UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_UPDATE_KERNEL_LAUNCH_DESC &&
              sizeof(ur::LaunchUpdate) == sizeof(ur_exp_command_buffer_update_kernel_launch_desc_t));

/// Stands in for the loader's urPrintResult, for the results that the client tells apart.
ur_result_t printResult(ur_result_t result, char* text, size_t capacity, size_t* /*size*/) {
#define ZESIM_NAMED(name) {UR_RESULT_ERROR_##name, #name}
  static const std::map<ur_result_t, const char*> names = {
      ZESIM_NAMED(INVALID_OPERATION),    ZESIM_NAMED(INVALID_DEVICE),     ZESIM_NAMED(INVALID_VALUE),
      ZESIM_NAMED(INVALID_ARGUMENT),     ZESIM_NAMED(INVALID_USM_SIZE),   ZESIM_NAMED(INVALID_SIZE),
      ZESIM_NAMED(OUT_OF_DEVICE_MEMORY), ZESIM_NAMED(OUT_OF_HOST_MEMORY), ZESIM_NAMED(DEVICE_LOST),
      ZESIM_NAMED(UNSUPPORTED_FEATURE),  ZESIM_NAMED(ADAPTER_SPECIFIC)};
#undef ZESIM_NAMED
  if (const auto name = names.find(result); name != names.end())
    std::snprintf(text, capacity, "UR_RESULT_ERROR_%s", name->second);
  return UR_RESULT_SUCCESS;
}

const UrLibrary& ownLibrary() {
  static const UrLibrary library = [] {
    const std::map<std::string_view, void*> functions = {
        {"urPrintResult", reinterpret_cast<void*>(&printResult)},
#define ZESIM_UR_FUNCTION(name) {#name, reinterpret_cast<void*>(&(name))},
#include "proof/clients/ur_functions.inc"
#undef ZESIM_UR_FUNCTION
    };
    UrLibrary own([&](const char* name) { return functions.contains(name) ? functions.at(name) : nullptr; });
    own.release = "2025.3";
    own.platformsOfOneAdapter = own.launchHasPropertyList = true;
    return own;
  }();
  return library;
}

class OwnClient final : private adapter::ur::Instance, public UrClient {
public:
  OwnClient(const Driver& driver, const Start& start)
      : Instance(driver, ownOptions(start)), UrClient(ownLibrary(), handle()) {}
};

} // namespace

std::unique_ptr<Client> makeOwnClient(const Driver& driver, const Start& start) {
  return std::make_unique<OwnClient>(driver, start);
}

std::string_view ownClientRoute() {
  return "the Unified Runtime entry points";
}

} // namespace zesim::proof
