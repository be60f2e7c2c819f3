#include "tests/simulator/gpu.h"

#include "mockdriver/api/entry.h"
#include "mockdriver/topology/reader.h"

namespace zesim::test {
namespace {

topology::Topology topologyOf(const std::string& text) {
  return text.find(':') == std::string::npos ? topology::load(text)
                                             : topology::parse("version: 1\n" + text, "test.yaml");
}

uint32_t countOf(const auto& items) {
  return static_cast<uint32_t>(items.size());
}

constexpr ze_device_mem_alloc_desc_t deviceDesc{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
constexpr ze_host_mem_alloc_desc_t hostDesc{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};

} // namespace

void* entryPoint(Function function) {
  void* address = api::entryTable()[static_cast<size_t>(function)];
  if (!address)
    throw std::logic_error(std::string(functionName(function)) + " is not simulated");
  return address;
}

Gpu::Gpu(const std::string& topology, const report::Options& options) : Gpu(topologyOf(topology), options) {}

Gpu::Gpu(topology::Topology topology, const report::Options& options) : Simulation(std::move(topology), options) {
  uint32_t count = 0;
  EXPECT_OK(zeDriverGet(&count, nullptr));
  drivers.resize(count);
  EXPECT_OK(zeDriverGet(&count, drivers.data()));
  if (count != 0) {
    devices = devicesOf(drivers[0]);
    context = newContext(drivers[0]);
  }
}

std::vector<ze_device_handle_t> Gpu::devicesOf(ze_driver_handle_t of) {
  uint32_t count = 0;
  EXPECT_OK(zeDeviceGet(of, &count, nullptr));
  std::vector<ze_device_handle_t> found(count);
  EXPECT_OK(zeDeviceGet(of, &count, found.data()));
  return found;
}

ze_context_handle_t Gpu::newContext(ze_driver_handle_t of, std::vector<ze_device_handle_t> members) {
  const ze_context_desc_t desc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t made = nullptr;
  EXPECT_OK(zeContextCreateEx(of, &desc, countOf(members), members.data(), &made));
  return made;
}

char* Gpu::deviceMemory(size_t device, size_t size) {
  void* pointer = nullptr;
  EXPECT_OK(zeMemAllocDevice(context, &deviceDesc, size, 0, devices.at(device), &pointer));
  return static_cast<char*>(pointer);
}

char* Gpu::hostMemory(size_t size) {
  void* pointer = nullptr;
  EXPECT_OK(zeMemAllocHost(context, &hostDesc, size, 0, &pointer));
  return static_cast<char*>(pointer);
}

char* Gpu::sharedMemory(size_t device, size_t size) {
  void* pointer = nullptr;
  EXPECT_OK(zeMemAllocShared(context, &deviceDesc, &hostDesc, size, 0, devices.at(device), &pointer));
  return static_cast<char*>(pointer);
}

ze_command_list_handle_t Gpu::immediateList(size_t device, ze_command_queue_desc_t desc) {
  desc.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
  ze_command_list_handle_t list = nullptr;
  EXPECT_OK(zeCommandListCreateImmediate(context, devices.at(device), &desc, &list));
  return list;
}

ze_command_list_handle_t Gpu::inOrderList(size_t device, uint32_t ordinal) {
  return immediateList(device, {.ordinal = ordinal, .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER});
}

ze_command_list_handle_t Gpu::outOfOrderList(size_t device) {
  return immediateList(device, {});
}

ze_command_list_handle_t Gpu::regularList(size_t device, uint32_t ordinal, ze_command_list_flags_t flags) {
  const ze_command_list_desc_t desc{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .commandQueueGroupOrdinal = ordinal, .flags = flags};
  ze_command_list_handle_t list = nullptr;
  EXPECT_OK(zeCommandListCreate(context, devices.at(device), &desc, &list));
  return list;
}

ze_command_queue_handle_t Gpu::queue(size_t device, uint32_t ordinal, uint32_t index) {
  const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = ordinal, .index = index};
  ze_command_queue_handle_t made = nullptr;
  EXPECT_OK(zeCommandQueueCreate(context, devices.at(device), &desc, &made));
  return made;
}

ze_fence_handle_t Gpu::fence(ze_command_queue_handle_t queue) {
  const ze_fence_desc_t desc{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
  ze_fence_handle_t made = nullptr;
  EXPECT_OK(zeFenceCreate(queue, &desc, &made));
  return made;
}

ze_event_pool_handle_t Gpu::eventPool(uint32_t count, ze_event_pool_flags_t flags, uint32_t counterFlags) {
  const ze_event_pool_counter_based_exp_desc_t counters{.stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
                                                        .flags = counterFlags};
  const ze_event_pool_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                  .pNext = counterFlags != 0 ? &counters : nullptr,
                                  .flags = flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                  .count = count};
  ze_event_pool_handle_t pool = nullptr;
  EXPECT_OK(zeEventPoolCreate(context, &desc, 0, nullptr, &pool));
  return pool;
}

ze_event_handle_t Gpu::eventIn(ze_event_pool_handle_t pool, uint32_t index, ze_event_scope_flags_t signalScope) {
  const ze_event_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = index, .signal = signalScope};
  ze_event_handle_t made = nullptr;
  EXPECT_OK(zeEventCreate(pool, &desc, &made));
  return made;
}

std::string Gpu::read(const void* pointer, size_t size, size_t device) {
  std::string bytes(size, '?');
  ze_command_list_handle_t list = immediateList(device, {.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS});
  EXPECT_OK(copy(list, bytes.data(), pointer, size));
  EXPECT_OK(zeCommandListDestroy(list));
  return bytes;
}

std::string Gpu::rules() const {
  std::string names;
  for (const report::Finding& finding : findings())
    names.append(names.empty() ? "" : ", ").append(ruleName(finding.rule));
  return names;
}

std::string Gpu::text() const {
  std::string all;
  for (const report::Finding& finding : findings())
    all += render(finding, false);
  return all;
}

ze_result_t copy(ze_command_list_handle_t list, void* to, const void* from, size_t size, ze_event_handle_t signal,
                 Waits waits) {
  return zeCommandListAppendMemoryCopy(list, to, from, size, signal, countOf(waits), waits.data());
}

ze_result_t fill(ze_command_list_handle_t list, void* to, char value, size_t size, ze_event_handle_t signal,
                 Waits waits) {
  return zeCommandListAppendMemoryFill(list, to, &value, 1, size, signal, countOf(waits), waits.data());
}

ze_result_t barrier(ze_command_list_handle_t list, ze_event_handle_t signal, Waits waits) {
  return zeCommandListAppendBarrier(list, signal, countOf(waits), waits.data());
}

ze_result_t finish(ze_command_list_handle_t list) {
  return zeCommandListHostSynchronize(list, forever);
}

ze_result_t execute(ze_command_queue_handle_t queue, ze_command_list_handle_t list, ze_fence_handle_t fence) {
  return zeCommandQueueExecuteCommandLists(queue, 1, &list, fence);
}

testing::AssertionResult contains(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

} // namespace zesim::test
