#include "proof/hardware/capture_device.h"

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/properties.h"
#include "support/ze_enumerate.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace zesim::proof {
namespace {

using topology::Properties;

void readIdentity(const Driver& ze, ze_device_handle_t device, Properties& out) {
  ze_device_ip_version_ext_t ip{ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, &ip};
  check(ze.zeDeviceGetProperties(device, &properties), "zeDeviceGetProperties");
  out.productName.assign(properties.name, strnlen(properties.name, sizeof(properties.name) - 1));
  out.pciId = properties.deviceId;
  out.ip = {ip.ipVersion >> 22, ip.ipVersion >> 14 & 0xff, ip.ipVersion & 0x3f};
  out.integrated = (properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0;
  out.ecc = (properties.flags & ZE_DEVICE_PROPERTY_FLAG_ECC) != 0;
  out.onDemandPaging = (properties.flags & ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING) != 0;
  out.maxAllocation = properties.maxMemAllocSize;
  out.slices = properties.numSlices;
  out.subslicesPerSlice = properties.numSubslicesPerSlice;
  out.eusPerSubslice = properties.numEUsPerSubslice;
  out.threadsPerEu = properties.numThreadsPerEU;
  out.simdWidth = properties.physicalEUSimdWidth;
  out.timestampBits = std::clamp(properties.timestampValidBits, 32U, 64U);
  out.kernelTimestampBits = std::clamp(properties.kernelTimestampValidBits, 32U, 64U);
  out.clockMhz = properties.coreClockRate;
  out.timerResolutionNs = static_cast<uint32_t>(properties.timerResolution);
}

void readCompute(const Driver& ze, ze_device_handle_t device, Properties& out) {
  ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  check(ze.zeDeviceGetComputeProperties(device, &compute), "zeDeviceGetComputeProperties");
  out.maxGroupSize = std::clamp(compute.maxTotalGroupSize, 1U, topology::largestGroupSize);
  out.localMemory = compute.maxSharedLocalMemory;
  out.subGroupSizes.assign(compute.subGroupSizes, compute.subGroupSizes + compute.numSubGroupSizes);
  std::ranges::sort(out.subGroupSizes);

  ze_device_module_properties_t modules{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  check(ze.zeDeviceGetModuleProperties(device, &modules), "zeDeviceGetModuleProperties");
  out.fp64 = (modules.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0;
}

void readMemory(const Driver& ze, ze_device_handle_t device, Properties& out) {
  const auto memories = ZESIM_ENUMERATE(ze, zeDeviceGetMemoryProperties, device,
                                        ze_device_memory_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES});
  out.memory = 0;
  for (const ze_device_memory_properties_t& memory : memories)
    out.memory += memory.totalSize;
  out.maxAllocation = std::min(out.maxAllocation, out.memory);

  ze_device_memory_access_properties_t access{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  check(ze.zeDeviceGetMemoryAccessProperties(device, &access), "zeDeviceGetMemoryAccessProperties");
  out.hostAtomics = (access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC) != 0;
  out.sharedSystemMemory = (access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW) != 0;
}

void readEngines(const Driver& ze, ze_device_handle_t device, Properties& out) {
  const auto groups =
      ZESIM_ENUMERATE(ze, zeDeviceGetCommandQueueGroupProperties, device,
                      ze_command_queue_group_properties_t{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
  out.computeEngines = out.copyEngines = out.linkCopyEngines = 0;
  for (const ze_command_queue_group_properties_t& group : groups) {
    if ((group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0) {
      out.computeEngines += group.numQueues;
    } else if (out.copyEngines == 0) {
      out.copyEngines = group.numQueues;
      out.copyFillPattern = static_cast<uint32_t>(std::min<size_t>(group.maxMemoryFillPatternSize, UINT32_MAX));
    } else {
      out.linkCopyEngines += group.numQueues;
    }
  }
}

void readHostLink(const Driver& ze, ze_device_handle_t device, Properties& out) {
  ze_pci_ext_properties_t pci{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  if (ze.zeDevicePciGetPropertiesExt(device, &pci) == ZE_RESULT_SUCCESS && pci.maxSpeed.genVersion > 0 &&
      pci.maxSpeed.width > 0) {
    out.pcieGeneration = static_cast<uint32_t>(pci.maxSpeed.genVersion);
    out.pcieWidth = static_cast<uint32_t>(pci.maxSpeed.width);
  }
}

/// The catalogue's model with the same PCI id, or else the one of the same kind whose generation is closest.
std::string nearestModel(const Properties& real) {
  return std::ranges::min(topology::allModels(), {},
                          [&](const topology::Card& card) {
                            const Properties& model = card.properties;
                            return std::tuple(model.pciId != real.pciId, model.integrated != real.integrated,
                                              std::abs(int64_t{model.ip.packed()} - real.ip.packed()),
                                              model.tiles != real.tiles);
                          })
      .model;
}

} // namespace

void check(ze_result_t result, const char* function) {
  if (result != ZE_RESULT_SUCCESS)
    throw std::runtime_error(std::string(function) + " returned " + std::string(resultName(result)));
}

void captureCard(const Driver& ze, ze_device_handle_t handle, uint32_t driver, Capture& capture) {
  const auto tiles = ZESIM_ENUMERATE(ze, zeDeviceGetSubDevices, handle, ze_device_handle_t{});
  // A topology gives sizes and counts for one tile.
  ze_device_handle_t tile = tiles.empty() ? handle : tiles.front();
  const auto over = [&](Properties properties) {
    properties.tiles = std::max(1U, static_cast<uint32_t>(tiles.size()));
    for (const auto read : {readIdentity, readCompute, readMemory, readEngines, readHostLink})
      read(ze, tile, properties);
    return properties;
  };
  // The first reading finds the model. That gives what Level Zero does not report, and the second goes over it.
  const Properties reported = over({});
  const topology::DriverRelease& release = capture.machine.release;
  const topology::Card model = topology::makeCard("", nearestModel(reported), release);
  Properties real = over(topology::impliedProperties(model.properties, reported, release));

  const auto index = static_cast<topology::CardIndex>(capture.machine.cards.size());
  for (const char* key : {"host_bandwidth", "memory_bandwidth"})
    capture.guesses.cards[{index, key}] = "guess: the model's";
  if (model.properties.pciId != real.pciId)
    capture.guesses.cards[{index, "model"}] = "guess: the nearest one";
  capture.machine.cards.push_back({"gpu" + std::to_string(index), model.model, driver, std::move(real)});
}

} // namespace zesim::proof
