#include "mockdriver/api/ipc.h"
#include "mockdriver/model/work/release.h"

#include <fmt/core.h>

#include <bit>

namespace zesim::api {
namespace {

using model::Allocation;
using model::Context;
using model::Device;

/// ZE_RESULT_ERROR_ADDRESS_NOT_FOUND, which older headers lack.
const auto addressNotFound = static_cast<ze_result_t>(0x78000021);

/// ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC, likewise.
constexpr uint32_t overSystemMemory = 0x20037;

/// The extension chains of an allocation's descriptors; either may be absent.
struct Descriptors {
  const ze_device_mem_alloc_desc_t* device = nullptr;
  const ze_host_mem_alloc_desc_t* host = nullptr;

  template <class Extension>
  const Extension* find(uint32_t type) const {
    const auto* found =
        device ? findExtension<Extension>(*device, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, type) : nullptr;
    return found || !host ? found : findExtension<Extension>(*host, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, type);
  }
};

/// Without a device, Intel's driver goes by the context's first for shared memory, and by its own first for host
/// memory.
const Device& limitingDevice(const model::AllocationRequest& request) {
  if (request.device)
    return *request.device;
  return **std::ranges::find_if(request.context.driver.devices, [&](const Device* device) {
    return request.type == ZE_MEMORY_TYPE_HOST || request.context.holds(*device);
  });
}

void checkSize(Machine& machine, const model::AllocationRequest& request, Descriptors descriptors) {
  constexpr ze_result_t unsupported = ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (request.size == 0)
    refuseArgument(machine, unsupported, "the size of an allocation is 0");
  const auto* relaxed =
      descriptors.find<ze_relaxed_allocation_limits_exp_desc_t>(ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  if (relaxed && (relaxed->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE) == 0)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the relaxed limits descriptor lacks the MAX_SIZE flag");

  // Asking for more than a device has is exhaustion, which programs probe for, and not a mistake.
  const Device& limiting = limitingDevice(request);
  if (request.size > limiting.memorySize() && (request.device || !relaxed))
    throw model::Refusal{unsupported};
  if (!relaxed && request.size > limiting.maxAllocation())
    machine.refuse(unsupported, {.rule = Rule::InvalidArgument,
                                 .message = fmt::format("an allocation is larger than maxMemAllocSize of {}, {}",
                                                        limiting.name(), formatBytes(limiting.maxAllocation())),
                                 .hint = "ze_relaxed_allocation_limits_exp_desc_t lifts that limit"});
}

void allocate(Machine& machine, model::AllocationRequest request, Descriptors descriptors, void** out) {
  void*& pointer = required(machine, out, "pptr");
  pointer = nullptr;
  if (request.device && !machine.checkMembership(request.context, *request.device))
    throw model::Refusal{ZE_RESULT_ERROR_DEVICE_LOST}; // as Intel's driver says
  if (const auto* file =
          descriptors.find<ze_external_memory_import_fd_t>(ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD)) {
    pointer = importMemory(machine.memory, request.context, request.device, file->fd).pointer();
    return;
  }
  if (descriptors.find<ze_base_desc_t>(overSystemMemory))
    refuseUnsupported(machine, "the program's own pages");
  checkSize(machine, request, descriptors);
  if (request.alignment != 0 && !std::has_single_bit(request.alignment)) {
    // Intel's driver does not check, and programs have come to rely on that.
    machine.report({.rule = Rule::Suspicious,
                    .message = fmt::format("the alignment {} is not a power of two", request.alignment),
                    .hint = "the specification forbids it, and the loader's validation layer refuses it"});
    request.alignment = std::bit_floor(request.alignment) * 2;
  }
  pointer = machine.memory.allocate(request).pointer();
}

void zeMemAllocDevice(Machine& machine, ze_context_handle_t context, const ze_device_mem_alloc_desc_t* desc,
                      size_t size, size_t alignment, ze_device_handle_t device, void** out) {
  allocate(machine,
           {machine.get<Context>(context), ZE_MEMORY_TYPE_DEVICE, &machine.get<Device>(device), size, alignment},
           {.device = &required(machine, desc, "device_desc")}, out);
}

void zeMemAllocHost(Machine& machine, ze_context_handle_t context, const ze_host_mem_alloc_desc_t* desc, size_t size,
                    size_t alignment, void** out) {
  allocate(machine, {machine.get<Context>(context), ZE_MEMORY_TYPE_HOST, nullptr, size, alignment},
           {.host = &required(machine, desc, "host_desc")}, out);
}

void zeMemAllocShared(Machine& machine, ze_context_handle_t context, const ze_device_mem_alloc_desc_t* deviceDesc,
                      const ze_host_mem_alloc_desc_t* hostDesc, size_t size, size_t alignment,
                      ze_device_handle_t device, void** out) {
  allocate(machine,
           {machine.get<Context>(context), ZE_MEMORY_TYPE_SHARED, machine.getOptional<Device>(device), size, alignment},
           {&required(machine, deviceDesc, "device_desc"), &required(machine, hostDesc, "host_desc")}, out);
}

void free(Machine& machine, ze_context_handle_t context, void* pointer, model::FreePolicy policy) {
  requirePointer(machine, pointer, "ptr");
  freeMemory(machine.memory, machine.scheduler, machine.get<Context>(context), pointer, model::origins::allocated,
             policy);
}

void zeMemFree(Machine& machine, ze_context_handle_t context, void* pointer) {
  free(machine, context, pointer, model::FreePolicy::Now);
}

void zeMemFreeExt(Machine& machine, ze_context_handle_t context, const ze_memory_free_ext_desc_t* desc, void* pointer) {
  const uint32_t policy = required(machine, desc, "pMemFreeDesc").freePolicy;
  requireAtMost(machine, policy, 3, "freePolicy");
  free(machine, context, pointer,
       (policy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE) != 0 ? model::FreePolicy::Blocking
       : policy != 0                                                       ? model::FreePolicy::Deferred
                                                                           : model::FreePolicy::Now);
}

/// Programs classify arbitrary pointers this way, so a miss is no finding. One table serves a driver handle's contexts.
Allocation* classify(Machine& machine, ze_context_handle_t handle, const void* pointer) {
  const Context& context = machine.get<Context>(handle);
  Allocation* allocation = machine.memory.find(pointer);
  return allocation && &allocation->context->driver == &context.driver ? allocation : nullptr;
}

void zeMemGetAllocProperties(Machine& machine, ze_context_handle_t context, const void* pointer,
                             ze_memory_allocation_properties_t* out, ze_device_handle_t* device) {
  Allocation* allocation = classify(machine, context, pointer);
  ze_memory_allocation_properties_t& properties = required(machine, out, "pMemAllocProperties");
  properties.type = allocation ? allocation->type : ZE_MEMORY_TYPE_UNKNOWN;
  if (!allocation)
    return;
  properties.id = allocation->serial;
  properties.pageSize = allocation->type == ZE_MEMORY_TYPE_HOST ? host::pageSize : model::AddressSpace::granule;
  if (device)
    *device = allocation->device ? allocation->device->as<ze_device_handle_t>() : nullptr;
  auto* query = findExtension<ze_external_memory_export_fd_t>(
      properties, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
  if (query && allocation->type == ZE_MEMORY_TYPE_SHARED) // no finding: this too is how libraries classify a pointer
    throw model::Refusal{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
  if (query)
    lendDescriptor(machine, exportable(machine.memory, *allocation), *query);
}

ze_result_t zeMemGetAddressRange(Machine& machine, ze_context_handle_t context, const void* pointer, void** base,
                                 size_t* size) {
  const Allocation* allocation = classify(machine, context, pointer);
  if (!allocation)
    return machine.topology.release.knowsAddressNotFound() ? addressNotFound : ZE_RESULT_ERROR_UNKNOWN;
  const model::Range range =
      allocation->isMapping() ? static_cast<const model::Mapping*>(allocation)->whole : allocation->range;
  if (base)
    *base = reinterpret_cast<void*>(range.begin);
  if (size)
    *size = range.size();
  return ZE_RESULT_SUCCESS;
}

Allocation& requireShared(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                          const void* pointer) {
  machine.checkMembership(machine.get<Context>(context), machine.get<Device>(device));
  Allocation* allocation = classify(machine, context, pointer);
  if (!allocation && machine.get<Device>(device).properties().sharedSystemMemory)
    refuseUnsupported(machine, "malloc memory");
  if (!allocation || allocation->type != ZE_MEMORY_TYPE_SHARED)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "atomic access attributes apply only to shared memory");
  return *allocation;
}

void zeMemSetAtomicAccessAttributeExp(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                                      const void* pointer, size_t, ze_memory_atomic_attr_exp_flags_t attribute) {
  Allocation& allocation = requireShared(machine, context, device, pointer);
  // No finding: this is how a program asks what it can have. No model has atomics that are concurrent with the host's.
  if ((attribute & ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_SYSTEM_ATOMICS) != 0 ||
      ((attribute & ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_HOST_ATOMICS) != 0 &&
       !machine.get<Device>(device).properties().hostAtomics))
    throw model::Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT};
  allocation.atomicAttribute = attribute;
}

void zeMemGetAtomicAccessAttributeExp(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                                      const void* pointer, size_t, ze_memory_atomic_attr_exp_flags_t* attribute) {
  required(machine, attribute, "pAttr") = requireShared(machine, context, device, pointer).atomicAttribute;
}

} // namespace

void addMemoryEntries(EntryTable& table) {
  ZESIM_ENTRY(zeMemAllocDevice);
  ZESIM_ENTRY(zeMemAllocHost);
  ZESIM_ENTRY(zeMemAllocShared);
  ZESIM_ENTRY(zeMemFree);
  ZESIM_ENTRY(zeMemFreeExt);
  ZESIM_ENTRY(zeMemGetAllocProperties);
  ZESIM_ENTRY(zeMemGetAddressRange);
  ZESIM_ENTRY(zeMemSetAtomicAccessAttributeExp);
  ZESIM_ENTRY(zeMemGetAtomicAccessAttributeExp);
}

} // namespace zesim::api
