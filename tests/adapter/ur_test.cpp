// The contract of the entry points: types, size protocol and result codes.

#include "adapter/ur/instance.h"
#include "tests/adapter/put_kernel.h"
#include "tests/adapter/rig.h"

#include <gmock/gmock.h>

#define EXPECT_UR(call) EXPECT_EQ(call, UR_RESULT_SUCCESS)

namespace zesim::adapter::test {
namespace {

constexpr auto access = UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT;
constexpr auto atomics = UR_EXP_PEER_INFO_UR_PEER_ATOMICS_SUPPORT;

/// SPIR-V of `global int tally;`.
// clang-format off
constexpr uint32_t tallyVariable[] = {
    0x07230203, 0x00010000, 0, 4, 0,                     // header
    0x00020011, 4, 0x00020011, 5, 0x00020011, 6,         // OpCapability Addresses, Linkage, Kernel
    0x0003000e, 2, 2,                                    // OpMemoryModel Physical64 OpenCL
    0x00060047, 3, 41, 0x6c6c6174, 0x00000079, 0,        // OpDecorate %3 LinkageAttributes "tally" Export
    0x00040015, 1, 32, 0,                                // %1 = OpTypeInt 32 0
    0x00040020, 2, 5, 1,                                 // %2 = OpTypePointer CrossWorkgroup %1
    0x0004003b, 2, 3, 5};                                // %3 = OpVariable %2 CrossWorkgroup
// clang-format on

/// A context over the first platform's devices, with a queue on each. `devices` goes on with those of other platforms.
struct Session {
  explicit Session(const std::string& topology, Options options = {})
      : simulation(machine(topology)), instance(simulatedDriver(), std::move(options)) {
    std::array<ur_platform_handle_t, 2> platforms{};
    uint32_t count = 0;
    EXPECT_UR(urPlatformGet(instance.handle(), 2, platforms.data(), &count));
    for (ur_platform_handle_t platform : std::span(platforms.data(), count)) {
      std::array<ur_device_handle_t, 16> found{};
      EXPECT_UR(urDeviceGet(platform, UR_DEVICE_TYPE_GPU, 16, found.data(), &count));
      devices.insert(devices.end(), found.begin(), found.begin() + count);
      if (context)
        continue;
      EXPECT_UR(urContextCreate(count, found.data(), nullptr, &context));
      for (ur_device_handle_t device : devices)
        EXPECT_UR(urQueueCreate(context, device, nullptr, &queues.emplace_back()));
    }
  }
  ~Session() {
    for (ur_queue_handle_t queue : queues)
      EXPECT_UR(urQueueRelease(queue));
    EXPECT_UR(urContextRelease(context));
    expectClean(simulation);
  }

  uint32_t ask(size_t accessor, size_t owner, ur_exp_peer_info_t query) {
    uint32_t answer = 0xAAAAAAAA;
    size_t size = 0;
    EXPECT_UR(urUsmP2PPeerAccessGetInfoExp(devices[accessor], devices[owner], query, sizeof answer, &answer, &size));
    EXPECT_EQ(size, sizeof(int));
    return answer;
  }

  api::Simulation simulation;
  ur::Instance instance;
  std::vector<ur_device_handle_t> devices;
  ur_context_handle_t context = nullptr;
  std::vector<ur_queue_handle_t> queues;
};

TEST(UrPeerQueries, AnswerExactlyZeroOrOneInAnInt) {
  Session oneWay("igpu-dgpu");
  EXPECT_EQ(oneWay.ask(1, 0, access), 1U);
  EXPECT_EQ(oneWay.ask(0, 1, access), 0U);
  EXPECT_EQ(oneWay.ask(1, 0, atomics), 0U);
  EXPECT_EQ(Session("max1100x4").ask(0, 1, atomics), 1U);
}

TEST(UrPeerQueries, FollowTheSizeProtocolWithoutAskingTheDriver) {
  Session session("dual-dgpu");
  const auto query = [&](ur_exp_peer_info_t name, size_t size, void* value, size_t* sizeOut) {
    return urUsmP2PPeerAccessGetInfoExp(session.devices[0], session.devices[1], name, size, value, sizeOut);
  };
  int value = 7;
  size_t size = 0;
  EXPECT_UR(query(access, 0, nullptr, &size));
  EXPECT_EQ(size, sizeof(int));
  EXPECT_EQ(query(access, 0, &value, nullptr), UR_RESULT_ERROR_INVALID_SIZE);
  EXPECT_EQ(query(access, 1, &value, nullptr), UR_RESULT_ERROR_INVALID_SIZE);
  EXPECT_EQ(query(access, 4, nullptr, &size), UR_RESULT_ERROR_INVALID_NULL_POINTER);
  EXPECT_EQ(query(access, 0, nullptr, nullptr), UR_RESULT_ERROR_INVALID_NULL_POINTER);
  EXPECT_EQ(query(UR_EXP_PEER_INFO_FORCE_UINT32, 4, &value, nullptr), UR_RESULT_ERROR_INVALID_ENUMERATION);
  EXPECT_EQ(urUsmP2PEnablePeerAccessExp(session.devices[0], nullptr), UR_RESULT_ERROR_INVALID_NULL_HANDLE);
  EXPECT_EQ(value, 7);
  EXPECT_EQ(session.simulation.calls(Function::zeDeviceCanAccessPeer), 0U);
}

TEST(UrPeerQueries, KeepPlatformsApart) {
  Session session("igpu-dgpu-split");
  EXPECT_EQ(session.ask(0, 1, access) + session.ask(1, 0, access), 0U);
  EXPECT_EQ(urUsmP2PEnablePeerAccessExp(session.devices[0], session.devices[1]), UR_RESULT_ERROR_INVALID_DEVICE);
}

TEST(UrDevices, AdvertisePeerAccessByQueryAndByExtension) {
  const Session session("single");
  ur_bool_t supported = 0;
  std::array<char, 1024> extensions{};
  EXPECT_UR(urDeviceGetInfo(session.devices[0], UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP, 1, &supported, nullptr));
  EXPECT_UR(urDeviceGetInfo(session.devices[0], UR_DEVICE_INFO_EXTENSIONS, 1024, extensions.data(), nullptr));
  EXPECT_EQ(supported, 1);
  EXPECT_THAT(extensions.data(), testing::HasSubstr(" ur_exp_usm_p2p "));
}

TEST(UrErrors, ThatOnlyTheDriverHasAreExplained) {
  Session session("single");
  session.simulation.failCall(Function::zeMemAllocDevice, 1, ZE_RESULT_ERROR_NOT_AVAILABLE);
  void* memory = &session;
  EXPECT_EQ(urUSMDeviceAlloc(session.context, session.devices[0], nullptr, nullptr, 8, &memory),
            UR_RESULT_ERROR_ADAPTER_SPECIFIC);
  EXPECT_EQ(memory, nullptr);
  const char* message = nullptr;
  int32_t code = 0;
  EXPECT_UR(urAdapterGetLastError(session.instance.handle(), &message, &code));
  EXPECT_STREQ(message, "zeMemAllocDevice returned NOT_AVAILABLE");
  EXPECT_EQ(code, ZE_RESULT_ERROR_NOT_AVAILABLE);
}

TEST(UrErrors, OfAQueryReplaceTheReasonOfAnEarlierCall) {
  Session session("single");
  EXPECT_EQ(urQueueFinish(nullptr), UR_RESULT_ERROR_INVALID_NULL_HANDLE);
  size_t size = 0;
  EXPECT_EQ(urDeviceGetInfo(session.devices[0], UR_DEVICE_INFO_FAN_SPEED, 0, nullptr, &size),
            UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION);
  const char* message = nullptr;
  int32_t code = 0;
  EXPECT_UR(urAdapterGetLastError(session.instance.handle(), &message, &code));
  EXPECT_STREQ(message, "the adapter has no answer to that query");
}

TEST(UrEvents, RecordATimestampAsOneInstantOnAQueueThatDoesNotProfile) {
  const Session session("single");
  ur_event_handle_t event = nullptr;
  uint64_t start = 0;
  uint64_t end = 0;
  EXPECT_UR(urEnqueueTimestampRecordingExp(session.queues[0], false, 0, nullptr, &event));
  EXPECT_UR(urEventGetProfilingInfo(event, UR_PROFILING_INFO_COMMAND_START, sizeof start, &start, nullptr));
  EXPECT_UR(urEventGetProfilingInfo(event, UR_PROFILING_INFO_COMMAND_END, sizeof end, &end, nullptr));
  EXPECT_UR(urEventRelease(event));
  EXPECT_GT(start, 0U);
  EXPECT_EQ(start, end);
  EXPECT_UR(urEnqueueEventsWait(session.queues[0], 0, nullptr, &event));
  EXPECT_EQ(urEventGetProfilingInfo(event, UR_PROFILING_INFO_COMMAND_END, 8, nullptr, nullptr),
            UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT_UR(urEventRelease(event));
}

TEST(UrPools, ClearReusedMemoryWhenAskedTo) {
  const Session session("single");
  ur_usm_pool_desc_t description{UR_STRUCTURE_TYPE_USM_POOL_DESC, nullptr, UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK};
  ur_usm_pool_handle_t pool = nullptr;
  EXPECT_UR(urUSMPoolCreate(session.context, &description, &pool));
  for (int round = 0; round < 2; ++round) {
    void* memory = nullptr;
    ASSERT_EQ(urUSMHostAlloc(session.context, nullptr, pool, sizeof(int), &memory), UR_RESULT_SUCCESS);
    EXPECT_EQ(std::exchange(*static_cast<int*>(memory), 7), 0);
    EXPECT_UR(urUSMFree(session.context, memory));
  }
  EXPECT_UR(urUSMPoolRelease(pool));
}

TEST(UrNativeHandles, BuffersOverAnAllocationLeaveTheirContentsThere) {
  const Session session("dual-dgpu-no-p2p");
  void* memory = nullptr;
  ur_mem_handle_t buffer = nullptr;
  int value = 41;
  EXPECT_UR(urUSMDeviceAlloc(session.context, session.devices[0], nullptr, nullptr, sizeof value, &memory));
  EXPECT_UR(urMemBufferCreateWithNativeHandle(reinterpret_cast<ur_native_handle_t>(memory), session.context, nullptr,
                                              &buffer));
  EXPECT_UR(urEnqueueMemBufferWrite(session.queues[1], buffer, false, 0, sizeof value, &value, 0, nullptr, nullptr));
  EXPECT_UR(urMemRelease(buffer));
  value = 0;
  EXPECT_UR(urEnqueueUSMMemcpy(session.queues[0], true, &value, memory, sizeof value, 0, nullptr, nullptr));
  EXPECT_EQ(value, 41);
}

TEST(UrKernels, KeepTheirArgumentsOnEveryDeviceAndOutliveTheirRelease) {
  if (!ZESIM_KERNELS)
    GTEST_SKIP() << "ZESIM_KERNELS is off";
  const Session session("dual-dgpu-no-p2p");
  ur_program_handle_t program = nullptr;
  ur_kernel_handle_t kernel = nullptr;
  ur_mem_handle_t buffer = nullptr;
  EXPECT_UR(urProgramCreateWithIL(session.context, putKernel, sizeof putKernel, nullptr, &program));
  EXPECT_EQ(urKernelCreate(program, "put", &kernel), UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE);
  const ur_specialization_constant_info_t tooLarge{0, sizeof putKernel, putKernel};
  EXPECT_EQ(urProgramSetSpecializationConstants(program, 1, &tooLarge), UR_RESULT_ERROR_INVALID_VALUE);
  ASSERT_EQ(urProgramBuild(session.context, program, nullptr), UR_RESULT_SUCCESS);
  ASSERT_EQ(urKernelCreate(program, "put", &kernel), UR_RESULT_SUCCESS);
  EXPECT_UR(urMemBufferCreate(session.context, UR_MEM_FLAG_READ_WRITE, sizeof(int), nullptr, &buffer));
  int value = 42;
  EXPECT_UR(urKernelSetArgMemObj(kernel, 0, nullptr, buffer));
  EXPECT_UR(urKernelSetArgValue(kernel, 1, sizeof value, nullptr, &value));
  EXPECT_EQ(urKernelSetArgValue(kernel, 2, sizeof value, nullptr, &value),
            UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);

  const size_t one = 1;
  const size_t two = 2;
  EXPECT_EQ(urEnqueueKernelLaunch(session.queues[1], kernel, 1, nullptr, &one, &two, 0, nullptr, 0, nullptr, nullptr),
            UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE);
  ur_event_handle_t done = nullptr;
  EXPECT_UR(urEnqueueKernelLaunch(session.queues[1], kernel, 1, nullptr, &one, nullptr, 0, nullptr, 0, nullptr, &done));
  EXPECT_UR(urKernelRelease(kernel));
  EXPECT_UR(urProgramRelease(program));
  value = 0;
  EXPECT_UR(urEnqueueMemBufferRead(session.queues[0], buffer, true, 0, sizeof value, &value, 1, &done, nullptr));
  EXPECT_EQ(value, 42);
  EXPECT_UR(urEventRelease(done));
  EXPECT_UR(urMemRelease(buffer));
}

TEST(UrPrograms, OutliveTheirReleaseWhileACopyOfAGlobalVariableIsQueued) {
  if (!ZESIM_KERNELS)
    GTEST_SKIP() << "ZESIM_KERNELS is off";
  const Session session("single");
  ur_queue_handle_t queue = session.queues[0];
  for (const bool readsBack : {false, true}) {
    ur_program_handle_t program = nullptr;
    EXPECT_UR(urProgramCreateWithIL(session.context, tallyVariable, sizeof tallyVariable, nullptr, &program));
    ASSERT_EQ(urProgramBuild(session.context, program, nullptr), UR_RESULT_SUCCESS);
    const int sent = 42;
    int received = 0;
    EXPECT_UR(urEnqueueDeviceGlobalVariableWrite(queue, program, "tally", readsBack, sizeof sent, 0, &sent, 0, nullptr,
                                                 nullptr));
    if (readsBack) {
      EXPECT_UR(urEnqueueDeviceGlobalVariableRead(queue, program, "tally", false, sizeof received, 0, &received, 0,
                                                  nullptr, nullptr));
    }
    const uint64_t destroyed = session.simulation.calls(Function::zeModuleDestroy);
    EXPECT_UR(urProgramRelease(program));
    EXPECT_EQ(session.simulation.calls(Function::zeModuleDestroy), destroyed);
    EXPECT_UR(urQueueFinish(queue));
    EXPECT_EQ(session.simulation.calls(Function::zeModuleDestroy), destroyed + 1);
    EXPECT_EQ(received, readsBack ? sent : 0);
  }
}

} // namespace
} // namespace zesim::adapter::test
