// The newer ways to give a launch its arguments: with the append, and afterwards.

#include "tests/kernel/kernel_gpu.h"
#include "tests/simulator/newer.h"

#include <utility>

namespace zesim::test {
namespace {

using Values = std::vector<uint32_t>;

/// a0[id] = a0[id] OPERATION a1, with a2 bytes of local memory that it does not use.
Assembly combine(const std::string& operation) {
  return {.parameters = {"p_i32", "i32", "local"},
          .body = R"(
    %element = OpPtrAccessChain %p_i32 %a0 %gid
    %old = OpLoad %i32 %element
    %new = )" + operation +
                  R"( %i32 %old %a1
    OpStore %element %new)",
          .declarations = "%local = OpTypePointer Workgroup %i32"};
}

class Launches : public testing::Test {
protected:
  ze_result_t launch(ze_group_count_t groups, size_t localBytes, const void* next = nullptr) {
    uint32_t* pointer = values.data();
    uint32_t addend = 3;
    void* arguments[] = {static_cast<void*>(&pointer), &addend, &localBytes};
    return zeCommandListAppendLaunchKernelWithArguments(list, add, groups, {2, 1, 1}, arguments, next, nullptr, 0,
                                                        nullptr);
  }

  KernelGpu gpu{newestRelease};
  ze_kernel_handle_t add = gpu.kernel(combine("OpIAdd"));
  std::span<uint32_t> values = gpu.zeros(4);
  ze_command_list_handle_t list = gpu.inOrderList();
};

TEST_F(Launches, WithArgumentsLeaveThemInTheKernel) {
  const ze_group_count_t one{1, 1, 1};
  EXPECT_OK(launch({2, 1, 1}, 64));
  EXPECT_OK(zeCommandListAppendLaunchKernelWithParameters(list, add, &one, nullptr, nullptr, 0, nullptr));
  EXPECT_OK(finish(list));
  EXPECT_EQ(valuesOf(values), (Values{6, 6, 3, 3}));
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(Launches, WithArgumentsAreCheckedLikeAnyOther) {
  const ze_command_list_append_launch_kernel_param_cooperative_desc_t cooperative{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC, .isCooperative = 1};
  EXPECT_RESULT(launch({1, 1, 1}, 1 << 20), OUT_OF_DEVICE_MEMORY);
  EXPECT_RESULT(launch({100000, 1, 1}, 64, &cooperative), INVALID_ARGUMENT);
  EXPECT_OK(launch({3, 1, 1}, 64, &cooperative));
  finish(list);
  EXPECT_EQ(gpu.rules(), "invalid-argument, invalid-argument, out-of-bounds");
}

class MutableLists : public Launches {
protected:
  MutableLists() { create(0); }

  void create(ze_command_list_flags_t flags) {
    const ze_mutable_command_list_exp_desc_t asked{.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    const ze_command_list_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .pNext = &asked, .flags = flags};
    EXPECT_OK(zeCommandListCreate(gpu.context, gpu.devices[0], &desc, &list));
  }
  /// Records `values[0..1] += 1` under `id`.
  void record(ze_mutable_command_exp_flags_t flags = 0, ze_event_handle_t signal = nullptr, Waits waits = {}) {
    const ze_mutable_command_id_exp_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC, .flags = flags};
    ze_kernel_handle_t kernels[] = {add, multiply};
    EXPECT_OK(zeCommandListGetNextCommandIdWithKernelsExp(list, &desc, 2, kernels, &id));
    const Grid grid = line(1, 2);
    gpu.set(add, grid, {values, 1U, LocalBytes{4}});
    EXPECT_OK(zeCommandListAppendLaunchKernel(list, add, &grid.groups, signal, static_cast<uint32_t>(waits.size()),
                                              waits.data()));
  }
  ze_result_t change(const auto& first) {
    const ze_mutable_commands_exp_desc_t desc{ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, &first};
    return zeCommandListUpdateMutableCommandsExp(list, &desc);
  }
  ze_result_t setArgument(uint32_t index, const Argument& value) {
    return change(ze_mutable_kernel_argument_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC, nullptr, id,
                                                        index, value.bytes.size(), value.bytes.data()});
  }
  ze_result_t setGroupCount(ze_group_count_t count) {
    return change(
        ze_mutable_group_count_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC, nullptr, id, &count});
  }
  void submit() {
    EXPECT_OK(zeCommandListClose(list));
    EXPECT_OK(execute(queue, list));
  }
  Values run() {
    submit();
    zeCommandQueueSynchronize(queue, forever);
    return valuesOf(values);
  }

  ze_kernel_handle_t multiply = gpu.kernel(combine("OpIMul"));
  ze_command_queue_handle_t queue = gpu.queue();
  uint64_t id = 0;
};

TEST_F(MutableLists, ChangesAddUpAndReachOnlyTheirCommand) {
  record();
  EXPECT_OK(barrier(list));
  record();
  EXPECT_EQ(run(), (Values{2, 2, 0, 0}));
  EXPECT_OK(setArgument(1, 10U));
  EXPECT_OK(setGroupCount({2, 1, 1}));
  EXPECT_EQ(run(), (Values{13, 13, 10, 10}));
  const ze_mutable_group_size_exp_desc_t size{ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC, nullptr, id, 1, 1, 1};
  EXPECT_OK(
      change(ze_mutable_global_offset_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC, &size, id, 1}));
  EXPECT_EQ(run(), (Values{14, 24, 20, 10}));
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(MutableLists, TheOldArgumentMayBeFreedAndTheNewOneIsInUse) {
  record();
  run();
  const std::span<uint32_t> old = std::exchange(values, gpu.zeros(4));
  EXPECT_OK(zeMemFree(gpu.context, old.data()));
  EXPECT_OK(setArgument(0, values));
  EXPECT_EQ(run(), (Values{1, 1, 0, 0}));
  EXPECT_EQ(gpu.rules(), "");
  submit();
  EXPECT_OK(zeMemFree(gpu.context, values.data()));
  EXPECT_EQ(gpu.rules(), "in-use");
}

TEST_F(MutableLists, ANewKernelNeedsItsArgumentsAgain) {
  record(ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION | ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS);
  run();
  EXPECT_OK(zeKernelSetGroupSize(multiply, 2, 1, 1));
  EXPECT_OK(zeCommandListUpdateMutableCommandKernelsExp(list, 1, &id, &multiply));
  EXPECT_OK(setArgument(0, values));
  EXPECT_OK(setArgument(1, 7U));
  EXPECT_EQ(run(), (Values{7, 7, 0, 0}));
  EXPECT_TRUE(contains(gpu.text(), "argument 2 never set"));
  ze_kernel_handle_t stranger = gpu.kernel(combine("OpISub"));
  EXPECT_RESULT(zeCommandListUpdateMutableCommandKernelsExp(list, 1, &id, &stranger), INVALID_KERNEL_HANDLE);
}

TEST_F(MutableLists, EventsAreReplacedAndRemovedOnEitherKindOfList) {
  for (const ze_command_list_flags_t flags : {0U, uint32_t{ZE_COMMAND_LIST_FLAG_IN_ORDER}}) {
    create(flags);
    ze_event_handle_t never = gpu.event(), gate = gpu.event(), oldDone = gpu.event(), done = gpu.event();
    record(0, oldDone, {never, never});
    Waits waits{nullptr, gate};
    EXPECT_OK(zeCommandListUpdateMutableCommandWaitEventsExp(list, id, 2, waits.data()));
    EXPECT_OK(zeCommandListUpdateMutableCommandSignalEventExp(list, id, done));
    EXPECT_OK(zeEventDestroy(never));
    submit();
    EXPECT_RESULT(zeEventQueryStatus(done), NOT_READY);
    EXPECT_OK(zeEventHostSignal(gate));
    EXPECT_OK(zeEventHostSynchronize(done, forever));
    EXPECT_RESULT(zeEventQueryStatus(oldDone), NOT_READY);
    EXPECT_OK(zeCommandQueueSynchronize(queue, forever));
  }
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(MutableLists, AReplacedCounterKeepsTheTimestampsOfItsOwnRun) {
  constexpr auto flags = ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
  ze_event_handle_t first = newCounter(gpu, flags), second = newCounter(gpu, flags);
  create(ZE_COMMAND_LIST_FLAG_IN_ORDER);
  record(0, first);
  run();
  EXPECT_OK(zeCommandListUpdateMutableCommandSignalEventExp(list, id, second));
  run();
  ze_kernel_timestamp_result_t earlier{}, later{};
  EXPECT_OK(zeEventQueryKernelTimestamp(first, &earlier));
  EXPECT_OK(zeEventQueryKernelTimestamp(second, &later));
  EXPECT_LT(earlier.global.kernelEnd, later.global.kernelStart);
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(MutableLists, AChangeNeedsAnIdleListAndThenAClose) {
  record();
  submit();
  EXPECT_OK(setArgument(1, 10U));
  EXPECT_OK(zeCommandQueueSynchronize(queue, forever));
  EXPECT_RESULT(execute(queue, list), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "in-use, invalid-state");
}

TEST_F(MutableLists, AChangedLaunchIsChecked) {
  record();
  EXPECT_OK(setGroupCount({3, 1, 1}));
  run();
  EXPECT_EQ(gpu.rules(), "out-of-bounds");
}

TEST_F(MutableLists, OnlyWhatAnIdAllowsCanBeChanged) {
  record(ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS | ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT, gpu.event());
  EXPECT_RESULT(setGroupCount({1, 1, 1}), INVALID_ARGUMENT);
  EXPECT_RESULT(setArgument(3, 1U), INVALID_KERNEL_ARGUMENT_INDEX);
  EXPECT_RESULT(zeCommandListUpdateMutableCommandSignalEventExp(list, id, newCounter(gpu)), INVALID_ARGUMENT);
  EXPECT_OK(zeCommandListReset(list));
  EXPECT_RESULT(setArgument(1, 1U), INVALID_ARGUMENT);
  ze_bool_t isMutable = 0;
  EXPECT_OK(zeCommandListIsMutableExp(list, &isMutable));
  EXPECT_TRUE(isMutable);
  list = gpu.regularList();
  EXPECT_RESULT(setArgument(1, 1U), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-argument, invalid-argument, invalid-argument, invalid-argument, invalid-state");
}

} // namespace
} // namespace zesim::test
