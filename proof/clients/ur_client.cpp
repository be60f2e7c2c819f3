#include "adapter/ur/instance.h"
#include "proof/clients/client.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::proof {
namespace {

void check(ur_result_t result) {
  static constexpr std::pair<ur_result_t, Result> known[] = {
      {UR_RESULT_ERROR_INVALID_OPERATION, Result::InvalidOperation},
      {UR_RESULT_ERROR_INVALID_DEVICE, Result::InvalidDevice},
      {UR_RESULT_ERROR_INVALID_VALUE, Result::InvalidValue},
      {UR_RESULT_ERROR_INVALID_ARGUMENT, Result::InvalidArgument},
      {UR_RESULT_ERROR_INVALID_USM_SIZE, Result::InvalidUsmSize},
      {UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, Result::OutOfDeviceMemory},
      {UR_RESULT_ERROR_OUT_OF_HOST_MEMORY, Result::OutOfHostMemory},
      {UR_RESULT_ERROR_DEVICE_LOST, Result::DeviceLost},
      {UR_RESULT_ERROR_UNSUPPORTED_FEATURE, Result::UnsupportedFeature},
      {UR_RESULT_ERROR_ADAPTER_SPECIFIC, Result::AdapterSpecific}};
  if (result == UR_RESULT_SUCCESS)
    return;
  const auto* found = std::ranges::find(known, result, &std::pair<ur_result_t, Result>::first);
  throw CallFailed{found == std::end(known) ? Result::Other : found->second};
}

/// Calls `get(capacity, items, count)` for the count, then for the items.
template <class Item, class Getter>
std::vector<Item> enumerate(Getter get) {
  uint32_t count = 0;
  check(get(0U, nullptr, &count));
  std::vector<Item> items(count);
  if (count > 0)
    check(get(count, items.data(), nullptr));
  return items;
}

ur_device_handle_t asDevice(Client::Handle handle) {
  return static_cast<ur_device_handle_t>(handle);
}
ur_context_handle_t asContext(Client::Handle handle) {
  return static_cast<ur_context_handle_t>(handle);
}
ur_queue_handle_t asQueue(Client::Handle handle) {
  return static_cast<ur_queue_handle_t>(handle);
}
ur_mem_handle_t asBuffer(Client::Handle handle) {
  return static_cast<ur_mem_handle_t>(handle);
}

void requireConvention(bool kept, std::string_view what) {
  if (!kept)
    throw Violation{Invariant::Answer, std::string(what)};
}

/// Asks as SYCL does, into an int, and holds the adapter to the rest of the size protocol.
int peerInfo(ur_device_handle_t accessor, ur_device_handle_t owner, ur_exp_peer_info_t info) {
  constexpr int untouched = 0x5a5a5a5a;
  std::array<int, 2> words = {untouched, untouched};
  size_t size = 0;
  check(urUsmP2PPeerAccessGetInfoExp(accessor, owner, info, sizeof(words), words.data(), &size));
  if (size != sizeof(int))
    throw Violation{Invariant::Answer, fmt::format("the size of a peer query's answer is {}, not that of int", size)};
  requireConvention(words[1] == untouched, "a peer query wrote past its int");
  requireConvention(urUsmP2PPeerAccessGetInfoExp(accessor, owner, info, sizeof(int) - 1, &words[1], nullptr) ==
                        UR_RESULT_ERROR_INVALID_SIZE,
                    "a peer query into a short buffer is not INVALID_SIZE");
  return words[0];
}

class UrClient final : public Client {
public:
  UrClient(const Driver& driver, adapter::Options options) : instance_(driver, std::move(options)) {}

  std::vector<Handle> devices() override {
    std::vector<Handle> all;
    const auto platforms = enumerate<ur_platform_handle_t>(
        [&](auto... arguments) { return urPlatformGet(instance_.handle(), arguments...); });
    for (ur_platform_handle_t platform : platforms) {
      const auto devices = enumerate<ur_device_handle_t>(
          [&](auto... arguments) { return urDeviceGet(platform, UR_DEVICE_TYPE_GPU, arguments...); });
      all.insert(all.end(), devices.begin(), devices.end());
    }
    return all;
  }

  std::vector<Handle> tiles(Handle device) override {
    const ur_device_partition_property_t byTile{UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                {.affinity_domain = UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA}};
    const ur_device_partition_properties_t properties{UR_STRUCTURE_TYPE_DEVICE_PARTITION_PROPERTIES, nullptr, &byTile,
                                                      1};
    const auto tiles = enumerate<ur_device_handle_t>(
        [&](auto... arguments) { return urDevicePartition(asDevice(device), &properties, arguments...); });
    return {tiles.begin(), tiles.end()};
  }

  ze_device_handle_t nativeDevice(Handle device) override {
    ur_native_handle_t native = 0;
    check(urDeviceGetNativeHandle(asDevice(device), &native));
    return reinterpret_cast<ze_device_handle_t>(native);
  }

  Answer query(Accessor<Handle> accessor, Owner<Handle> owner) override {
    ur_bool_t supported = 0;
    check(urDeviceGetInfo(asDevice(accessor.device), UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP, sizeof(supported), &supported,
                          nullptr));
    requireConvention(supported != 0, "the device does not announce the usm-p2p extension");
    return {peerInfo(asDevice(accessor.device), asDevice(owner.device), UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT),
            peerInfo(asDevice(accessor.device), asDevice(owner.device), UR_EXP_PEER_INFO_UR_PEER_ATOMICS_SUPPORT)};
  }

  void enable(Accessor<Handle> accessor, Owner<Handle> owner) override {
    check(urUsmP2PEnablePeerAccessExp(asDevice(accessor.device), asDevice(owner.device)));
  }

  void disable(Accessor<Handle> accessor, Owner<Handle> owner) override {
    check(urUsmP2PDisablePeerAccessExp(asDevice(accessor.device), asDevice(owner.device)));
  }

  Handle createContext(std::span<const Handle> devices) override {
    std::vector<ur_device_handle_t> handles(devices.size());
    std::ranges::transform(devices, handles.begin(), asDevice);
    ur_context_handle_t context = nullptr;
    check(urContextCreate(static_cast<uint32_t>(handles.size()), handles.data(), nullptr, &context));
    return context;
  }

  void releaseContext(Handle context) override { check(urContextRelease(asContext(context))); }

  void* allocate(Handle context, Handle device, size_t size) override {
    void* memory = nullptr;
    check(urUSMDeviceAlloc(asContext(context), asDevice(device), nullptr, nullptr, size, &memory));
    return memory;
  }

  void free(Handle context, void* memory) override { check(urUSMFree(asContext(context), memory)); }

  Handle createBuffer(Handle context, size_t size) override {
    ur_mem_handle_t buffer = nullptr;
    check(urMemBufferCreate(asContext(context), UR_MEM_FLAG_READ_WRITE, size, nullptr, &buffer));
    return buffer;
  }

  void releaseBuffer(Handle buffer) override { check(urMemRelease(asBuffer(buffer))); }

  Handle createQueue(Handle context, Handle device) override {
    ur_queue_handle_t queue = nullptr;
    check(urQueueCreate(asContext(context), asDevice(device), nullptr, &queue));
    return queue;
  }

  void finish(Handle queue) override { check(urQueueFinish(asQueue(queue))); }
  void releaseQueue(Handle queue) override { check(urQueueRelease(asQueue(queue))); }

  void copy(Handle queue, void* to, const void* from, size_t size, bool blocking) override {
    check(urEnqueueUSMMemcpy(asQueue(queue), blocking, to, from, size, 0, nullptr, nullptr));
  }

  void writeBuffer(Handle queue, Handle buffer, size_t offset, std::span<const uint8_t> bytes) override {
    check(urEnqueueMemBufferWrite(asQueue(queue), asBuffer(buffer), true, offset, bytes.size(), bytes.data(), 0,
                                  nullptr, nullptr));
  }

  void readBuffer(Handle queue, Handle buffer, std::span<uint8_t> bytes) override {
    check(urEnqueueMemBufferRead(asQueue(queue), asBuffer(buffer), true, 0, bytes.size(), bytes.data(), 0, nullptr,
                                 nullptr));
  }

private:
  adapter::ur::Instance instance_;
};

} // namespace

std::unique_ptr<Client> Client::make(const Driver& driver, adapter::Options options) {
  return std::make_unique<UrClient>(driver, std::move(options));
}

std::string_view Client::route() {
  return "the Unified Runtime entry points";
}

} // namespace zesim::proof
