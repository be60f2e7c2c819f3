#pragma once

#include "mockdriver/api/entry.h"
#include "ze_present.h"

#include <level_zero/zes_api.h>

#include <cstring>

/// The head of every descriptor and properties structure: its type and its chain of extensions.
namespace zesim::api {

/// The `stype` that a structure must have, and its name. Structures that only extend others are known by theirs.
struct Tag {
  uint32_t type = 0;
  const char* name = nullptr;
};
template <class Structure>
inline constexpr Tag tagOf;

#define ZESIM_TAG(structure, type)                                                                                     \
  template <>                                                                                                          \
  inline constexpr Tag tagOf<structure>{type, #type};
ZESIM_TAG(ze_command_list_desc_t, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC)
ZESIM_TAG(ze_command_queue_desc_t, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC)
ZESIM_TAG(ze_command_queue_group_properties_t, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES)
ZESIM_TAG(ze_device_cache_properties_t, ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES)
ZESIM_TAG(ze_device_compute_properties_t, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES)
ZESIM_TAG(ze_device_external_memory_properties_t, ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES)
ZESIM_TAG(ze_device_image_properties_t, ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES)
ZESIM_TAG(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC)
ZESIM_TAG(ze_device_memory_access_properties_t, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES)
ZESIM_TAG(ze_device_memory_properties_t, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES)
ZESIM_TAG(ze_device_module_properties_t, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES)
ZESIM_TAG(ze_device_p2p_properties_t, ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES)
ZESIM_TAG(ze_device_properties_t, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES)
ZESIM_TAG(ze_driver_ipc_properties_t, ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES)
ZESIM_TAG(ze_driver_properties_t, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES)
ZESIM_TAG(ze_event_desc_t, ZE_STRUCTURE_TYPE_EVENT_DESC)
ZESIM_TAG(ze_event_pool_desc_t, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC)
ZESIM_TAG(ze_event_query_kernel_timestamps_results_ext_properties_t,
          ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_RESULTS_EXT_PROPERTIES)
ZESIM_TAG(ze_fabric_edge_exp_properties_t, ZE_STRUCTURE_TYPE_FABRIC_EDGE_EXP_PROPERTIES)
ZESIM_TAG(ze_fabric_vertex_exp_properties_t, ZE_STRUCTURE_TYPE_FABRIC_VERTEX_EXP_PROPERTIES)
ZESIM_TAG(ze_fence_desc_t, ZE_STRUCTURE_TYPE_FENCE_DESC)
ZESIM_TAG(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC)
ZESIM_TAG(ze_image_allocation_ext_properties_t, ZE_STRUCTURE_TYPE_IMAGE_ALLOCATION_EXT_PROPERTIES)
ZESIM_TAG(ze_image_desc_t, ZE_STRUCTURE_TYPE_IMAGE_DESC)
ZESIM_TAG(ze_image_memory_properties_exp_t, ZE_STRUCTURE_TYPE_IMAGE_MEMORY_EXP_PROPERTIES)
ZESIM_TAG(ze_image_properties_t, ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES)
ZESIM_TAG(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC)
ZESIM_TAG(ze_kernel_properties_t, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES)
ZESIM_TAG(ze_linkage_inspection_ext_desc_t, ZE_STRUCTURE_TYPE_LINKAGE_INSPECTION_EXT_DESC)
ZESIM_TAG(ze_memory_allocation_properties_t, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES)
ZESIM_TAG(ze_memory_free_ext_desc_t, ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC)
ZESIM_TAG(ze_module_desc_t, ZE_STRUCTURE_TYPE_MODULE_DESC)
ZESIM_TAG(ze_module_properties_t, ZE_STRUCTURE_TYPE_MODULE_PROPERTIES)
ZESIM_TAG(ze_pci_ext_properties_t, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES)
ZESIM_TAG(ze_physical_mem_desc_t, ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC)
ZESIM_TAG(ze_sampler_desc_t, ZE_STRUCTURE_TYPE_SAMPLER_DESC)
ZESIM_TAG(zes_device_properties_t, ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES)
ZESIM_TAG(zes_device_state_t, ZES_STRUCTURE_TYPE_DEVICE_STATE)
ZESIM_TAG(zes_fabric_port_config_t, ZES_STRUCTURE_TYPE_FABRIC_PORT_CONFIG)
ZESIM_TAG(zes_fabric_port_properties_t, ZES_STRUCTURE_TYPE_FABRIC_PORT_PROPERTIES)
ZESIM_TAG(zes_fabric_port_state_t, ZES_STRUCTURE_TYPE_FABRIC_PORT_STATE)
ZESIM_TAG(zes_mem_properties_t, ZES_STRUCTURE_TYPE_MEM_PROPERTIES)
ZESIM_TAG(zes_mem_state_t, ZES_STRUCTURE_TYPE_MEM_STATE)
ZESIM_TAG(zes_pci_bar_properties_t, ZES_STRUCTURE_TYPE_PCI_BAR_PROPERTIES)
ZESIM_TAG(zes_pci_properties_t, ZES_STRUCTURE_TYPE_PCI_PROPERTIES)
ZESIM_TAG(zes_pci_state_t, ZES_STRUCTURE_TYPE_PCI_STATE)
ZESIM_TAG(zes_process_state_t, ZES_STRUCTURE_TYPE_PROCESS_STATE)
ZESIM_TAG(zes_ras_properties_t, ZES_STRUCTURE_TYPE_RAS_PROPERTIES)
ZESIM_TAG(zes_ras_state_t, ZES_STRUCTURE_TYPE_RAS_STATE)
ZESIM_TAG(zes_reset_properties_t, ZES_STRUCTURE_TYPE_RESET_PROPERTIES)
ZESIM_TAG(zes_subdevice_exp_properties_t, ZES_STRUCTURE_TYPE_SUBDEVICE_EXP_PROPERTIES)
#if ZESIM_SPECIFICATION_1_17
ZESIM_TAG(ze_device_vector_width_properties_ext_t, ZE_STRUCTURE_TYPE_DEVICE_VECTOR_WIDTH_PROPERTIES_EXT)
ZESIM_TAG(ze_physical_mem_properties_t, ZE_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES)
#endif
#undef ZESIM_TAG

/// A structure's `stype`, read as a number because it may be no enumerator.
uint32_t typeOf(const auto& structure) {
  uint32_t type = 0;
  std::memcpy(&type, &structure.stype, sizeof type);
  return type;
}

/// Refuses a chain that leads to no memory, or never ends.
void requireChain(Machine& machine, const void* next);
void checkHead(Machine& machine, Tag tag, uint32_t type, const void* next);

/// Warns of a wrong `stype`. If that is right, the chain must be too; otherwise it is never followed.
template <class T>
void checkStructure(Machine& machine, const T& structure) {
  if constexpr (requires { structure.stype; })
    if (typeOf(structure) != tagOf<T>.type || structure.pNext)
      checkHead(machine, tagOf<T>, typeOf(structure), structure.pNext);
}

} // namespace zesim::api
