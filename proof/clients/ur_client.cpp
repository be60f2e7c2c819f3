#include "proof/clients/ur_client.h"

#include <array>

namespace zesim::proof {

using Handle = Client::Handle;

std::vector<Handle> UrClient::devices() {
  std::vector<Handle> all;
  for (Handle platform : ur_.platformsOf(adapter_))
    for (Handle device : ur_.list(ur_.urDeviceGet, platform, ur::deviceTypeGpu))
      all.push_back(device);
  return all;
}

std::vector<Handle> UrClient::tiles(Handle device) {
  const ur::PartitionProperty byTile;
  const ur::PartitionProperties properties{.properties = &byTile};
  std::vector<Handle> tiles = ur_.list(ur_.urDevicePartition, device, &properties);
  tiles_.insert(tiles_.end(), tiles.begin(), tiles.end());
  return tiles;
}

ze_device_handle_t UrClient::nativeDevice(Handle device) {
  ze_device_handle_t native = nullptr;
  ur_.call(ur_.urDeviceGetNativeHandle, device, &native);
  return native;
}

void UrClient::stop() {
  for (Handle tile : tiles_)
    ur_.call(ur_.urDeviceRelease, tile);
}

bool UrClient::isSet(const UrFunction& getInfo, Handle object, uint32_t property) {
  uint8_t value = 0;
  return getInfo(object, property, sizeof(value), &value, nullptr) == ur::success && value != 0;
}

/// Asks as SYCL does, into an int, and holds the adapter to the rest of the size protocol.
int UrClient::peerInfo(Handle accessor, Handle owner, uint32_t property, std::vector<std::string>& breaches) const {
  constexpr int untouched = 0x5a5a5a5a;
  std::array<int, 2> words = {untouched, untouched};
  size_t size = 0;
  const UrFunction& getInfo = ur_.urUsmP2PPeerAccessGetInfoExp;
  ur_.call(getInfo, accessor, owner, property, sizeof(words), words.data(), &size);
  if (size != sizeof(int)) {
    breaches.push_back("the size is " + std::to_string(size));
    // What it meant to say can still be right or wrong.
    return size == 1 ? words[0] & 0xff : words[0];
  }
  if (words[1] != untouched)
    breaches.emplace_back("it overruns");
  if (ur_.nameOf(getInfo(accessor, owner, property, sizeof(int) - 1, &words[1], nullptr)) != "INVALID_SIZE")
    breaches.emplace_back("a short buffer is not INVALID_SIZE");
  return words[0];
}

Answer UrClient::query(Accessor<Handle> accessor, Owner<Handle> owner) {
  Answer answer{.announced = isSet(ur_.urDeviceGetInfo, accessor.device, ur::deviceInfoP2PSupport)};
  answer.access = peerInfo(accessor.device, owner.device, ur::peerInfoAccess, answer.breaches);
  answer.atomics = peerInfo(accessor.device, owner.device, ur::peerInfoAtomics, answer.breaches);
  return answer;
}

void UrClient::enable(Accessor<Handle> accessor, Owner<Handle> owner) {
  ur_.call(ur_.urUsmP2PEnablePeerAccessExp, accessor.device, owner.device);
}

void UrClient::disable(Accessor<Handle> accessor, Owner<Handle> owner) {
  ur_.call(ur_.urUsmP2PDisablePeerAccessExp, accessor.device, owner.device);
}

Handle UrClient::createContext(std::span<const Handle> devices) {
  Handle context = nullptr;
  ur_.call(ur_.urContextCreate, static_cast<uint32_t>(devices.size()), devices.data(), nullptr, &context);
  return context;
}

void* UrClient::allocate(Handle context, MemoryKind kind, Handle device, size_t size) {
  void* memory = nullptr;
  if (kind == MemoryKind::Host)
    ur_.call(ur_.urUSMHostAlloc, context, nullptr, nullptr, size, &memory);
  else
    ur_.call(kind == MemoryKind::Shared ? ur_.urUSMSharedAlloc : ur_.urUSMDeviceAlloc, context, device, nullptr,
             nullptr, size, &memory);
  return memory;
}

void* UrClient::allocateInOrder(Handle queue, size_t size) {
  void* memory = nullptr;
  ur_.call(ur_.urEnqueueUSMDeviceAllocExp, queue, nullptr, size, nullptr, uint32_t{0}, nullptr, &memory, nullptr);
  return memory;
}

Handle UrClient::createGraph(Handle context, Handle device) {
  const ur::GraphDescription description;
  Handle graph = nullptr;
  ur_.call(ur_.urCommandBufferCreateExp, context, device, &description, &graph);
  return graph;
}

void UrClient::submitGraph(const Enqueue& on) const {
  enqueue(ur_.urEnqueueCommandBufferExp, on, on.graph);
}

void UrClient::launchInGraph(const Enqueue& on, Handle kernel, std::span<void* const> arguments,
                             size_t workItems) const {
  const std::array<size_t, 3> offset{}, global{workItems, 1, 1};
  std::vector<ur::PointerUpdate> pointers;
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    ur_.call(ur_.urKernelSetArgPointer, kernel, index, nullptr, nullptr);
    pointers.push_back({.index = index, .pointer = &arguments[index]});
  }
  ur::LaunchUpdate update{.pointerCount = static_cast<uint32_t>(pointers.size()), .pointers = pointers.data()};
  record(ur_.urCommandBufferAppendKernelLaunchExp, on.graph, &update.command, kernel, uint32_t{1}, offset.data(),
         global.data(), nullptr, uint32_t{0}, nullptr);
  ur_.call(ur_.urCommandBufferUpdateKernelLaunchExp, on.graph, uint32_t{1}, &update);
  submitGraph(on);
}

Handle UrClient::createQueue(Handle context, Handle device, bool inOrder) {
  const ur::QueueProperties properties{.flags = inOrder ? 0 : ur::queueFlagOutOfOrder};
  Handle queue = nullptr;
  ur_.call(ur_.urQueueCreate, context, device, &properties, &queue);
  return queue;
}

void UrClient::copy(const Enqueue& on, void* to, Region target, const void* from, Region source) {
  if (on.graph) {
    record(ur_.urCommandBufferAppendUSMMemcpyExp, on.graph, nullptr, to, from, target.width);
    return submitGraph(on);
  }
  if (target.rows > 1)
    enqueue(ur_.urEnqueueUSMMemcpy2D, on, on.blocking, to, target.pitch, from, source.pitch, target.width, target.rows);
  else
    enqueue(ur_.urEnqueueUSMMemcpy, on, on.blocking, to, from, target.width);
}

void UrClient::fill(const Enqueue& on, void* to, Region target, std::span<const uint8_t> pattern) {
  if (on.graph) {
    record(ur_.urCommandBufferAppendUSMFillExp, on.graph, nullptr, to, pattern.data(), pattern.size(), target.width);
    return submitGraph(on);
  }
  if (target.rows > 1)
    enqueue(ur_.urEnqueueUSMFill2D, on, to, target.pitch, pattern.size(), pattern.data(), target.width, target.rows);
  else
    enqueue(ur_.urEnqueueUSMFill, on, to, pattern.size(), pattern.data(), target.width);
}

Handle UrClient::createKernel(Handle context, Handle device, std::span<const uint32_t> spirv, const char* name) {
  Handle program = nullptr, kernel = nullptr;
  ur_.call(ur_.urProgramCreateWithIL, context, spirv.data(), spirv.size_bytes(), nullptr, &program);
  try {
    if (ur_.buildHasFlags)
      ur_.call(ur_.urProgramBuildExp, program, uint32_t{1}, &device, uint32_t{0}, "");
    else
      ur_.call(ur_.urProgramBuildExp, program, uint32_t{1}, &device, "");
    ur_.call(ur_.urKernelCreate, program, name, &kernel);
    const uint8_t allowed = 1;
    ur_.call(ur_.urKernelSetExecInfo, kernel, ur::kernelExecInfoIndirectAccess, sizeof(allowed), nullptr, &allowed);
  } catch (const CallFailed&) {
    if (kernel)
      ur_.urKernelRelease(kernel);
    ur_.urProgramRelease(program);
    throw;
  }
  ur_.call(ur_.urProgramRelease, program); // the kernel keeps it
  return kernel;
}

void UrClient::launch(const Enqueue& on, Handle kernel, std::span<void* const> arguments, size_t workItems) {
  if (on.graph)
    return launchInGraph(on, kernel, arguments, workItems);
  const auto count = static_cast<uint32_t>(arguments.size());
  const uint32_t dimensions = 1;
  // Older adapters read three of each, whatever the dimensions.
  const std::array<size_t, 3> offset{}, global{workItems, 1, 1};
  if (ur_.launchTakesArguments) {
    std::vector<ur::PointerArgument> described(count);
    for (uint32_t index = 0; index < count; ++index)
      described[index] = {.index = index, .pointer = arguments[index]};
    enqueue(ur_.urEnqueueKernelLaunchWithArgsExp, on, kernel, dimensions, offset.data(), global.data(), nullptr, count,
            described.data(), nullptr);
    return;
  }
  // 2024.2 takes the address of the pointer.
  for (uint32_t index = 0; index < count; ++index)
    ur_.call(ur_.urKernelSetArgPointer, kernel, index, nullptr,
             ur_.release == "2024.2" ? static_cast<const void*>(&arguments[index]) : arguments[index]);
  if (ur_.launchHasPropertyList)
    enqueue(ur_.urEnqueueKernelLaunch, on, kernel, dimensions, offset.data(), global.data(), nullptr, uint32_t{0},
            nullptr);
  else
    enqueue(ur_.urEnqueueKernelLaunch, on, kernel, dimensions, offset.data(), global.data(), nullptr);
}

Handle UrClient::createBuffer(Handle context, size_t size) {
  Handle buffer = nullptr;
  ur_.call(ur_.urMemBufferCreate, context, ur::memFlagReadWrite, size, nullptr, &buffer);
  return buffer;
}

void UrClient::writeBuffer(Handle queue, Handle buffer, size_t offset, std::span<const uint8_t> bytes) {
  enqueue(ur_.urEnqueueMemBufferWrite, {queue}, buffer, true, offset, bytes.size(), bytes.data());
}

void UrClient::readBuffer(Handle queue, Handle buffer, std::span<uint8_t> bytes) {
  enqueue(ur_.urEnqueueMemBufferRead, {queue}, buffer, true, size_t{0}, bytes.size(), bytes.data());
}

uint8_t* UrClient::map(Handle queue, Handle buffer, size_t offset, size_t size, bool write) {
  void* mapped = nullptr;
  ur_.call(ur_.urEnqueueMemBufferMap, queue, buffer, true, ur::mapFlagRead | (write ? ur::mapFlagWrite : 0), offset,
           size, uint32_t{0}, nullptr, nullptr, &mapped);
  return static_cast<uint8_t*>(mapped);
}

void UrClient::unmap(Handle queue, Handle buffer, uint8_t* mapped) {
  enqueue(ur_.urEnqueueMemUnmap, {queue}, buffer, mapped);
}

} // namespace zesim::proof
