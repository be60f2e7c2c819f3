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

// Command buffers, as in 2025.2 and 2025.3.

struct GraphDescription {
  uint32_t stype = 0x1000;
  void* next = nullptr;
  uint8_t isUpdatable = 1, isInOrder = 0, profiles = 0;
};

struct PointerUpdate {
  uint32_t stype = 0x1003;
  void* next = nullptr;
  uint32_t index = 0;
  const void* properties = nullptr;
  void* const* pointer = nullptr;
};

struct LaunchUpdate {
  uint32_t stype = 0x1001;
  void *next = nullptr, *command = nullptr, *kernel = nullptr;
  uint32_t bufferCount = 0, pointerCount = 0, valueCount = 0, dimensions = 1;
  const void* buffers = nullptr;
  const PointerUpdate* pointers = nullptr;
  const void *values = nullptr, *offset = nullptr, *globalSize = nullptr, *localSize = nullptr;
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
