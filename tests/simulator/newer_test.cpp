// The smaller additions of specification 1.13 to 1.17, and what each release of the driver says of them.

#include "mockdriver/topology/reader.h"
#include "tests/simulator/newer.h"

#include <array>
#include <map>

namespace zesim::test {
namespace {

std::map<std::string, uint32_t> extensionsOf(Gpu& gpu) {
  std::vector<ze_driver_extension_properties_t> listed(100);
  uint32_t count = 100;
  EXPECT_OK(zeDriverGetExtensionProperties(gpu.drivers[0], &count, listed.data()));
  std::map<std::string, uint32_t> versions;
  for (uint32_t i = 0; i < count; ++i)
    versions[listed[i].name] = listed[i].version;
  return versions;
}

TEST(Releases, TheNewestClaimsTheNewestVersionAndItsExtensions) {
  Gpu gpu(newestRelease);
  ze_api_version_t version{};
  EXPECT_OK(zeDriverGetApiVersion(gpu.drivers[0], &version));
  EXPECT_EQ(version, ZE_API_VERSION_1_17);
  ze_driver_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  EXPECT_OK(zeDriverGetProperties(gpu.drivers[0], &properties));
  EXPECT_EQ(properties.driverVersion, 1 << 24 | 17 << 16 | 39395);
  EXPECT_TRUE(extensionsOf(gpu).contains(ZE_RECORD_REPLAY_GRAPH_EXT_NAME));
  EXPECT_TRUE(extensionsOf(gpu).contains(ZE_DEVICE_VECTOR_SIZES_EXT_NAME));
  EXPECT_NE(lookUp(gpu, "zeCommandListAppendHostFunction"), nullptr);
  EXPECT_NE(lookUp(gpu, "zeGraphDestroyExp"), nullptr);
}

TEST(Releases, TheDefaultOffersMutableListsAndNothingNewer) {
  Gpu gpu("single");
  EXPECT_EQ(extensionsOf(gpu)[ZE_MUTABLE_COMMAND_LIST_EXP_NAME], ZE_MUTABLE_COMMAND_LIST_EXP_VERSION_1_1);
  EXPECT_FALSE(extensionsOf(gpu).contains(ZE_RECORD_REPLAY_GRAPH_EXT_NAME));
  EXPECT_EQ(lookUp(gpu, "zeCommandListAppendHostFunction"), nullptr);
  EXPECT_EQ(lookUp(gpu, "zeGraphDestroyExp"), nullptr);
}

TEST(Releases, EachModelHasItsOwnCapabilities) {
  Gpu gpu("driver_release: 26.31\ndevices: [{name: a, model: arc-b580}, {name: b, model: arc-a770}]");
  std::vector<std::array<uint32_t, 3>> answers;
  for (ze_driver_handle_t driver : gpu.drivers)
    for (ze_device_handle_t device : gpu.devicesOf(driver)) {
      ze_record_replay_graph_ext_properties_t graphs{.stype = ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_PROPERTIES};
      ze_mutable_command_list_exp_properties_t lists{ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES, &graphs};
      ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, &lists};
      EXPECT_OK(zeDeviceGetProperties(device, &properties));
      ze_device_vector_width_properties_ext_t widths{};
      uint32_t count = 1;
      EXPECT_OK(zeDeviceGetVectorWidthPropertiesExt(device, &count, &widths));
      answers.push_back({graphs.graphFlags, lists.mutableCommandFlags, widths.vector_width_size});
    }
  EXPECT_EQ(answers, (decltype(answers){{1, 0x7f, 16}, {0, 0x3e, 8}}));
}

TEST(DefaultContext, HoldsEveryDeviceAndIsNoLeak) {
  Gpu gpu("dual-dgpu");
  EXPECT_OK(zeContextDestroy(gpu.context));
  gpu.context = zeDriverGetDefaultContext(gpu.drivers[0]);
  EXPECT_EQ(zeDriverGetDefaultContext(gpu.drivers[0]), gpu.context);
  EXPECT_OK(zeMemFree(gpu.context, gpu.deviceMemory(0)));
  EXPECT_OK(zeMemFree(gpu.context, gpu.deviceMemory(1)));
  gpu.checkLeaks();
  EXPECT_EQ(gpu.rules(), "");
}

TEST(DefaultContext, MakesItsProcessAUserOfTheDevices) {
  const api::Simulation machine(topology::load("single"));
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  uint32_t count = 1;
  EXPECT_OK(zeDriverGet(&count, &driver));
  EXPECT_OK(zeDeviceGet(driver, &count, &device));
  const auto users = [&] {
    EXPECT_OK(zesDeviceProcessesGetState(reinterpret_cast<zes_device_handle_t>(device), &(count = 0), nullptr));
    return count;
  };
  EXPECT_EQ(users(), 0U);
  zeDriverGetDefaultContext(driver);
  EXPECT_EQ(users(), 1U);
}

TEST(DefaultContext, CannotBeDestroyed) {
  Gpu gpu("single");
  ze_context_handle_t context = zeDriverGetDefaultContext(gpu.drivers[0]);
  EXPECT_RESULT(zeContextDestroy(context), INVALID_ARGUMENT);
  EXPECT_OK(zeContextGetStatus(context));
  EXPECT_EQ(zeDriverGetDefaultContext(nullptr), nullptr);
  EXPECT_EQ(gpu.rules(), "invalid-state, invalid-handle");
}

TEST(DeviceSynchronize, FinishesAndOrdersTheWorkOfThatDeviceAlone) {
  Gpu gpu("dual-dgpu");
  char *first = gpu.hostMemory(), *second = gpu.hostMemory(), *other = gpu.hostMemory();
  EXPECT_OK(fill(gpu.inOrderList(0), first, 'a', 8));
  EXPECT_OK(fill(gpu.outOfOrderList(0), second, 'b', 8));
  EXPECT_OK(fill(gpu.inOrderList(1), other, 'c', 8));
  EXPECT_OK(zeDeviceSynchronize(gpu.devices[0]));
  EXPECT_EQ(std::string({*first, *second}), "ab");
  EXPECT_EQ(gpu.read(first, 1), "a");
  EXPECT_OK(zeMemFree(gpu.context, second));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(zeMemFree(gpu.context, other));
  EXPECT_EQ(gpu.rules(), "in-use");
}

TEST(DeviceSynchronize, OrdersWorkThatHadFinishedAlready) {
  Gpu gpu("single", {.schedule = report::Schedule::Eager});
  char* memory = gpu.deviceMemory(0);
  EXPECT_OK(fill(gpu.inOrderList(), memory, 'a', 8));
  EXPECT_OK(zeDeviceSynchronize(gpu.devices[0]));
  EXPECT_EQ(gpu.read(memory, 1), "a");
  EXPECT_EQ(gpu.rules(), "");
}

TEST(DeviceSynchronize, IsADeadlockIfAListWaitsForNobody) {
  Gpu gpu("single");
  EXPECT_OK(barrier(gpu.inOrderList(), nullptr, {gpu.event()}));
  EXPECT_RESULT(zeDeviceSynchronize(gpu.devices[0]), DEVICE_LOST);
  EXPECT_EQ(gpu.rules(), "deadlock");
}

ze_ipc_event_counter_based_handle_t handleOf(ze_event_handle_t event) {
  ze_ipc_event_counter_based_handle_t handle{};
  EXPECT_OK(zeEventCounterBasedGetIpcHandle(event, &handle));
  return handle;
}

ze_event_handle_t open(Gpu& gpu, ze_ipc_event_counter_based_handle_t handle) {
  ze_event_handle_t opened = nullptr;
  EXPECT_OK(zeEventCounterBasedOpenIpcHandle(gpu.context, handle, &opened));
  return opened;
}

TEST(CounterEvents, AnOpenedOneFollowsLaterSignalsAndOrdersWork) {
  Gpu gpu("single");
  ze_event_handle_t event = newCounter(gpu, ZE_EVENT_COUNTER_BASED_FLAG_IPC), opened = open(gpu, handleOf(event));
  EXPECT_OK(zeEventQueryStatus(opened)); // it starts complete
  char *memory = gpu.deviceMemory(0), *result = gpu.hostMemory();
  ze_command_list_handle_t writer = gpu.inOrderList(), reader = gpu.inOrderList();
  for (const char value : {'a', 'b'}) {
    EXPECT_OK(fill(writer, memory, value, 8, event));
    EXPECT_OK(copy(reader, result, memory, 8, nullptr, {opened}));
    EXPECT_OK(finish(reader));
    EXPECT_EQ(*result, value);
  }
  EXPECT_OK(zeEventCounterBasedCloseIpcHandle(opened));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(CounterEvents, TwoMachinesSignalEachOtherAndEachWaitKeepsItsSignal) {
  Gpu exporter("single"), importer("single");
  ze_event_handle_t event = newCounter(exporter, ZE_EVENT_COUNTER_BASED_FLAG_IPC);
  ze_event_handle_t opened = open(importer, handleOf(event)), gate = exporter.event(), otherGate = importer.event();
  ze_command_list_handle_t signalling = exporter.inOrderList(), waiting = importer.inOrderList();
  EXPECT_OK(barrier(signalling, event, {gate}));
  EXPECT_RESULT(zeEventQueryStatus(opened), NOT_READY);
  EXPECT_OK(barrier(waiting, nullptr, {opened}));
  EXPECT_OK(barrier(waiting, opened, {otherGate}));

  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(finish(signalling));
  EXPECT_RESULT(zeEventQueryStatus(event), NOT_READY); // it now stands for the importer's signal
  EXPECT_OK(zeEventHostSignal(otherGate));
  EXPECT_OK(finish(waiting));
  EXPECT_OK(zeEventQueryStatus(event));
  EXPECT_EQ(exporter.rules() + importer.rules(), "");
}

TEST(CounterEvents, AWaitForAnotherProcessNeedsALinkToItsCard) {
  const std::string unlinked = "devices: [{name: a, model: arc-a770}, {name: b, model: arc-a770}]\nlinks: []";
  Gpu exporter(unlinked), importer(unlinked);
  ze_event_handle_t event = newCounter(exporter, ZE_EVENT_COUNTER_BASED_FLAG_IPC);
  EXPECT_OK(barrier(exporter.inOrderList(0), event, {exporter.event()}));
  ze_event_handle_t opened = open(importer, handleOf(event));
  EXPECT_OK(barrier(importer.inOrderList(0), nullptr, {opened}));
  EXPECT_RESULT(barrier(importer.inOrderList(1), nullptr, {opened}), OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(importer.rules(), "peer-unreachable");
}

TEST(CounterEvents, OnlyALiveEventWithTheFlagAndNoTimestampsIsShared) {
  Gpu gpu("single");
  ze_ipc_event_counter_based_handle_t handle{};
  EXPECT_RESULT(zeEventCounterBasedGetIpcHandle(newCounter(gpu), &handle), INVALID_ARGUMENT);
  const ze_event_counter_based_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
                                           .flags = ZE_EVENT_COUNTER_BASED_FLAG_IPC |
                                                    ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP};
  ze_event_handle_t event = nullptr;
  EXPECT_RESULT(zeEventCounterBasedCreate(gpu.context, gpu.devices[0], &desc, &event), INVALID_ARGUMENT);
  event = newCounter(gpu, ZE_EVENT_COUNTER_BASED_FLAG_IPC);
  handle = handleOf(event);
  EXPECT_OK(zeEventDestroy(event));
  EXPECT_RESULT(zeEventCounterBasedOpenIpcHandle(gpu.context, handle, &event), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-state, invalid-argument, invalid-handle");
}

TEST(CounterEvents, TheCounterInDeviceMemoryReachesItsValueWithTheSignal) {
  Gpu gpu("single");
  ze_event_handle_t event = newCounter(gpu, ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE);
  ze_event_counter_based_flags_t flags = 0;
  EXPECT_OK(zeEventGetCounterBasedFlags(event, &flags));
  EXPECT_EQ(flags, ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE);

  uint64_t value = 0, address = 0;
  ze_event_handle_t gate = gpu.event();
  EXPECT_OK(barrier(gpu.inOrderList(0, 1), event, {gate}));
  EXPECT_OK(zeEventCounterBasedGetDeviceAddress(event, &value, &address));
  const auto counter = [&] { return static_cast<uint64_t>(gpu.read(reinterpret_cast<void*>(address), 8)[0]); };
  EXPECT_LT(counter(), value);
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(zeEventHostSynchronize(event, forever));
  EXPECT_EQ(counter(), value);
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(zeEventCounterBasedGetDeviceAddress(newCounter(gpu), &value, &address), INVALID_ARGUMENT);
}

TEST(ListsWithParameters, RunAsWithoutThemAndWarnOfAnyParameter) {
  Gpu gpu("single");
  char* memory = gpu.hostMemory();
  ze_command_list_handle_t regular = gpu.regularList(), list = gpu.inOrderList();
  EXPECT_OK(fill(regular, memory, 'a', 8));
  EXPECT_OK(zeCommandListClose(regular));
  EXPECT_OK(zeCommandListImmediateAppendCommandListsWithParameters(list, 1, &regular, nullptr, nullptr, 0, nullptr));
  EXPECT_OK(finish(list));
  EXPECT_EQ(*memory, 'a');
  const ze_base_desc_t unknown{};
  EXPECT_RESULT(
      zeCommandListImmediateAppendCommandListsWithParameters(list, 1, &regular, &unknown, nullptr, 0, nullptr),
      UNSUPPORTED_FEATURE);
  EXPECT_EQ(gpu.rules(), "unsupported");
}

} // namespace
} // namespace zesim::test
