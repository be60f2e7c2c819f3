// Faults that real runtimes have shipped, reduced. Each runs as it was, and again corrected.
// Those that only `zesim sweep` or `zesim smoke` shows are among the tests of those commands.

#include "support/text.h"
#include "tests/kernel/kernel_gpu.h"

namespace zesim::test {
namespace {

class Pattern : public testing::TestWithParam<bool> {
protected:
  const bool faulty = GetParam();
  std::string ifFaulty(const char* rules) const { return faulty ? rules : ""; }
};

std::string nameOf(const testing::TestParamInfo<bool>& info) {
  return info.param ? "faulty" : "corrected";
}

INSTANTIATE_TEST_SUITE_P(Shipped, Pattern, testing::Bool(), nameOf);

bool canAccess(ze_device_handle_t accessor, ze_device_handle_t owner) {
  ze_bool_t answer = 0;
  EXPECT_OK(zeDeviceCanAccessPeer(accessor, owner, &answer));
  return answer != 0;
}

TEST_P(Pattern, AsksWhetherTheOwnerReachesThePeer) {
  Gpu gpu("igpu-dgpu");
  ze_device_handle_t peer = gpu.devices[0], owner = gpu.devices[1];
  if (faulty ? canAccess(owner, peer) : canAccess(peer, owner))
    zeContextMakeMemoryResident(gpu.context, peer, gpu.deviceMemory(1), 1);
  EXPECT_EQ(gpu.rules(), ifFaulty("peer-unreachable"));
  EXPECT_EQ(static_cast<bool>(contains(gpu.text(), "swapped")), faulty);
}

TEST_P(Pattern, CopiesBetweenCardsWithoutAsking) {
  for (const bool linked : {true, false}) {
    Gpu gpu(linked ? "dual-dgpu" : "dual-dgpu-no-p2p");
    char *source = gpu.deviceMemory(0), *target = gpu.deviceMemory(1);
    if (!faulty && !canAccess(gpu.devices[1], gpu.devices[0])) {
      char* staged = gpu.hostMemory();
      gpu.read(source, 64).copy(staged, 64);
      source = staged;
    }
    const bool caught = faulty && !linked;
    EXPECT_EQ(copy(gpu.inOrderList(1), target, source, 64),
              caught ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_SUCCESS);
    EXPECT_EQ(gpu.rules(), caught ? "peer-unreachable" : "");
  }
}

TEST_P(Pattern, MakesEveryAllocationResidentOnBothCards) {
  Gpu gpu("devices: [{name: gpu, model: arc-b580, count: 2}]\nlinks: [{mesh: gpu}]\nquirks: {peer_residency_budget: 4 "
          "GiB}");
  ze_result_t last = ZE_RESULT_SUCCESS;
  for (int i = 0; i < 5; ++i)
    if (char* memory = gpu.deviceMemory(0, GiB); faulty || i == 0)
      last = zeContextMakeMemoryResident(gpu.context, gpu.devices[1], memory, GiB);
  EXPECT_EQ(last, faulty ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY : ZE_RESULT_SUCCESS);
  EXPECT_EQ(gpu.rules(), ifFaulty("suspicious"));
}

TEST_P(Pattern, SharesPinnedMemoryBetweenDriverHandles) {
  Gpu gpu("igpu-dgpu-split");
  char* ofFirst = gpu.hostMemory();
  gpu.devices = gpu.devicesOf(gpu.drivers[1]);
  gpu.context = gpu.newContext(gpu.drivers[1]);
  EXPECT_OK(copy(gpu.inOrderList(), gpu.deviceMemory(0), faulty ? ofFirst : gpu.hostMemory(), 64));
  EXPECT_EQ(gpu.rules(), ifFaulty("wrong-context"));
}

/// **a0 = 1
Assembly storeThroughPointer() {
  return {.parameters = {"pp"},
          .body = "%pointer = OpLoad %p_i32 %a0\nOpStore %pointer %c1",
          .declarations = "%pp = OpTypePointer CrossWorkgroup %p_i32"};
}

TEST_P(Pattern, LaunchesTheOtherDevicesKernel) {
  KernelGpu gpu("dual-dgpu");
  gpu.append(gpu.inOrderList(1), gpu.kernel(Assembly{}, faulty ? 0 : 1), {}, {});
  EXPECT_EQ(gpu.rules(), ifFaulty("wrong-context"));
}

TEST_P(Pattern, SetsIndirectAccessOnOneDevicesKernelOnly) {
  KernelGpu gpu("dual-dgpu");
  for (size_t device = 0; device < 2; ++device) {
    ze_kernel_handle_t kernel = gpu.kernel(storeThroughPointer(), device);
    if (device == 0 || !faulty) {
      EXPECT_OK(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
    }
    gpu.run(kernel, {}, {gpu.array(std::vector{gpu.deviceMemory(device)})}, device);
  }
  EXPECT_EQ(gpu.rules(), ifFaulty("not-resident"));
}

TEST_P(Pattern, PutsABarrierOnOneOfTwoLists) {
  Gpu gpu("single");
  char* result = gpu.deviceMemory(0);
  ze_command_list_handle_t writer = gpu.inOrderList(), reader = gpu.inOrderList();
  ze_event_handle_t passed = gpu.event();
  EXPECT_OK(fill(writer, result, 1, 64));
  EXPECT_OK(barrier(writer, passed));
  EXPECT_OK(barrier(faulty ? writer : reader, nullptr, {passed}));
  EXPECT_OK(copy(reader, gpu.hostMemory(), result, 64));
  EXPECT_OK(finish(reader));
  EXPECT_EQ(gpu.rules(), ifFaulty("race"));
}

TEST_P(Pattern, MapsThroughASecondListWhileAFillWaitsInTheFirst) {
  Gpu gpu("laptop");
  char* buffer = gpu.hostMemory();
  ze_command_list_handle_t first = gpu.inOrderList(), second = gpu.inOrderList();
  ze_event_handle_t gate = gpu.event(), filled = gpu.event();
  EXPECT_OK(fill(first, buffer, 1, 64, filled, {gate}));
  EXPECT_OK(copy(second, gpu.hostMemory(), buffer, 64, nullptr, faulty ? Waits{} : Waits{filled}));
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(finish(second));
  EXPECT_EQ(gpu.rules(), ifFaulty("race"));
}

TEST_P(Pattern, EvictsOrFreesBeforeTheQueueHasDrained) {
  Gpu gpu("single");
  char* pool = gpu.deviceMemory(0);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], pool, 4096));
  EXPECT_OK(copy(list, pool, pool + 64, 64));
  if (!faulty) {
    EXPECT_OK(finish(list));
  }
  EXPECT_OK(zeContextEvictMemory(gpu.context, gpu.devices[0], pool, 4096));
  EXPECT_OK(zeMemFree(gpu.context, pool));
  EXPECT_EQ(gpu.rules(), ifFaulty("in-use, in-use"));
}

TEST_P(Pattern, ReusesAClosedList) {
  Gpu gpu("single");
  ze_command_list_handle_t list = gpu.regularList();
  EXPECT_OK(zeCommandListClose(list));
  if (!faulty) {
    EXPECT_OK(zeCommandListReset(list));
  }
  barrier(list);
  zeCommandListClose(list);
  EXPECT_EQ(gpu.rules(), ifFaulty("invalid-state"));
}

TEST_P(Pattern, WaitsForASubmissionThatFailed) {
  Gpu gpu("single");
  ze_command_list_handle_t list = gpu.regularList();
  ze_command_queue_handle_t queue = gpu.queue();
  ze_fence_handle_t fence = gpu.fence(queue);
  EXPECT_OK(zeCommandListClose(list));
  gpu.failCall(Function::zeCommandQueueExecuteCommandLists, 1, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  if (execute(queue, list, fence) == ZE_RESULT_SUCCESS || faulty)
    zeFenceHostSynchronize(fence, forever);
  EXPECT_EQ(gpu.rules(), ifFaulty("suspicious"));
}

TEST_P(Pattern, NeverDestroysInternalEvents) {
  Gpu gpu("single");
  ze_event_pool_handle_t pool = gpu.eventPool(1);
  if (ze_event_handle_t event = gpu.eventIn(pool, 0); !faulty) {
    EXPECT_OK(zeEventDestroy(event));
  }
  EXPECT_OK(zeEventPoolDestroy(pool));
  EXPECT_OK(zeContextDestroy(gpu.context));
  gpu.checkLeaks();
  EXPECT_EQ(static_cast<bool>(
                contains(gpu.text(), "warning[leak]: event#1 is never destroyed\n  call      zeEventCreate at ")),
            faulty);
  EXPECT_EQ(gpu.findings().empty(), !faulty);
}

} // namespace
} // namespace zesim::test
