#pragma once

#include <cstddef>
#include <cstdint>

/// The little of Unified Runtime's ABI that the client needs, so that no header of it is needed to build. It is the
/// same in every release from 2024.2 on. own/ur_client.cpp compares it with the header, where the build has one.
namespace zesim::proof::ur {

using Code = int32_t; ///< ur_result_t. Apart from success, its values have changed; its names have not.
inline constexpr Code success = 0;

inline constexpr uint32_t adapterInfoVersion = 2;
inline constexpr uint32_t platformInfoVendorName = 2;
inline constexpr uint32_t deviceTypeGpu = 3;
inline constexpr uint32_t deviceInfoP2PSupport = 0x4000;
inline constexpr uint32_t peerInfoAccess = 0, peerInfoAtomics = 1;
inline constexpr uint32_t contextInfoMemcpy2D = 3, contextInfoFill2D = 4;
inline constexpr uint32_t memFlagReadWrite = 1;
inline constexpr uint32_t mapFlagRead = 1, mapFlagWrite = 2;
inline constexpr uint32_t queueFlagOutOfOrder = 1;
inline constexpr uint32_t kernelExecInfoIndirectAccess = 0;

struct QueueProperties {
  uint32_t stype = 14;
  void* next = nullptr;
  uint32_t flags = 0;
};

/// By affinity domain, into NUMA nodes: the tiles.
struct PartitionProperty {
  uint32_t type = 0x1088, domain = 1;
};

struct PartitionProperties {
  uint32_t stype = 26;
  void* next = nullptr;
  const PartitionProperty* properties = nullptr;
  size_t count = 1;
};

/// An argument of urEnqueueKernelLaunchWithArgsExp, which came after 2025.3.
struct PointerArgument {
  uint32_t stype = 0x5000;
  void* next = nullptr;
  uint32_t type = 1, index = 0;
  size_t size = sizeof(void*);
  const void* pointer = nullptr;
  uint64_t restOfUnion = 0;
};

} // namespace zesim::proof::ur
