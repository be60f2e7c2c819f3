#include "tests/scratch_folder.h"
#include "tests/simulator/newer.h"

#include <functional>

namespace zesim::test {
namespace {

class Graphs : public testing::Test {
protected:
  void begin() { EXPECT_OK(zeCommandListBeginGraphCaptureExt(list, nullptr)); }
  ze_result_t end() { return zeCommandListEndGraphCaptureExt(list, nullptr, &graph); }
  ze_result_t instantiate() { return zeGraphInstantiateExt(graph, nullptr, &executable); }
  void capture(const std::function<void()>& appends) {
    begin();
    appends();
    EXPECT_OK(end());
    EXPECT_OK(instantiate());
  }
  ze_result_t replay(ze_command_list_handle_t on = nullptr, ze_event_handle_t signal = nullptr, Waits waits = {}) {
    return zeCommandListAppendGraphExt(on ? on : list, executable, nullptr, signal, static_cast<uint32_t>(waits.size()),
                                       waits.data());
  }
  void fork() {
    EXPECT_OK(barrier(list, forked));
    EXPECT_OK(barrier(child, nullptr, {forked}));
  }
  void join() {
    EXPECT_OK(barrier(child, joined));
    EXPECT_OK(barrier(list, nullptr, {joined}));
  }

  Gpu gpu{newestRelease};
  ze_command_list_handle_t list = gpu.inOrderList();
  ze_command_list_handle_t child = gpu.inOrderList(0, 1);
  ze_event_handle_t forked = newCounter(gpu), joined = newCounter(gpu);
  char *input = gpu.hostMemory(), *memory = gpu.deviceMemory(0), *output = gpu.hostMemory();
  ze_graph_handle_t graph = nullptr;
  ze_executable_graph_handle_t executable = nullptr;
};

TEST_F(Graphs, ACaptureRunsNothingAndEachReplayRunsAllItsBranches) {
  *input = *output = '-';
  capture([&] {
    EXPECT_OK(copy(list, memory, input, 8));
    fork();
    EXPECT_RESULT(zeCommandListIsGraphCaptureEnabledExt(child), QUERY_TRUE);
    EXPECT_OK(copy(child, memory + 8, memory, 8));
    join();
    EXPECT_OK(copy(list, output, memory + 8, 8));
  });
  EXPECT_RESULT(zeCommandListIsGraphCaptureEnabledExt(child), QUERY_FALSE);
  EXPECT_RESULT(zeGraphIsEmptyExt(graph), QUERY_FALSE);
  *input = '?';
  EXPECT_OK(finish(list));
  EXPECT_OK(zeEventHostSynchronize(joined, forever)); // it is the program's again
  EXPECT_OK(zeCommandListDestroy(child));
  EXPECT_EQ(*output, '-');
  for (const char value : {'a', 'b'}) {
    *input = value;
    EXPECT_OK(replay());
    EXPECT_OK(finish(list));
    EXPECT_EQ(*output, value);
  }
  EXPECT_OK(zeExecutableGraphDestroyExt(executable));
  EXPECT_OK(zeGraphDestroyExt(graph));
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(Graphs, TheTimestampsOfAReplayOrOfAppendedListsCoverTheirWork) {
  const auto timed = [&] { return gpu.eventIn(gpu.eventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), 0); };
  const auto ticksOf = [](ze_event_handle_t event) {
    ze_kernel_timestamp_result_t times{};
    EXPECT_OK(zeEventQueryKernelTimestamp(event, &times));
    return times.global.kernelEnd - times.global.kernelStart;
  };
  ze_event_handle_t direct = timed(), replayed = timed(), appended = timed();
  constexpr size_t size = 8 << 20;
  char *from = gpu.hostMemory(size), *to = gpu.deviceMemory(0, size);
  ze_command_list_handle_t regular = gpu.regularList();
  EXPECT_OK(copy(regular, to, from, size));
  EXPECT_OK(zeCommandListClose(regular));
  capture([&] { EXPECT_OK(copy(list, to, from, size)); });
  EXPECT_OK(copy(list, to, from, size, direct));
  EXPECT_OK(replay(list, replayed));
  EXPECT_OK(zeCommandListImmediateAppendCommandListsExp(list, 1, &regular, appended, 0, nullptr));
  EXPECT_OK(finish(list));
  for (ze_event_handle_t whole : {replayed, appended}) {
    EXPECT_GE(ticksOf(whole), ticksOf(direct));
    EXPECT_LT(ticksOf(whole), ticksOf(direct) * 11 / 10);
  }
}

TEST_F(Graphs, ARecordedQueryGivesTheTimestampsOfItsOwnReplay) {
  ze_event_handle_t timed = newCounter(gpu, ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP);
  auto* times = reinterpret_cast<ze_kernel_timestamp_result_t*>(output);
  capture([&] {
    EXPECT_OK(fill(list, memory, 1, 4096, timed));
    EXPECT_OK(zeCommandListAppendQueryKernelTimestamps(list, 1, &timed, times, nullptr, nullptr, 0, nullptr));
  });
  uint64_t earlierEnd = 0;
  for (int round = 0; round < 2; ++round) {
    EXPECT_OK(replay());
    EXPECT_OK(finish(list));
    EXPECT_GT(times->global.kernelStart, earlierEnd);
    EXPECT_GT(times->global.kernelEnd, times->global.kernelStart);
    earlierEnd = times->global.kernelEnd;
  }
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(Graphs, AReplayThatIsRefusedForItsSignalRunsNothing) {
  *output = '-';
  capture([&] { EXPECT_OK(fill(list, output, 'x', 1)); });
  begin();
  EXPECT_OK(barrier(list, forked));
  ze_command_list_handle_t other = gpu.inOrderList();
  EXPECT_RESULT(replay(other, forked), GRAPH_INTERNAL_EVENT);
  EXPECT_OK(finish(other));
  EXPECT_EQ(*output, '-');
}

TEST_F(Graphs, ACopyOfMallocMemoryIsRecordedToo) {
  std::string bytes = "ab";
  capture([&] { EXPECT_OK(copy(list, memory, bytes.data(), 2)); });
  bytes[0] = 'c';
  EXPECT_OK(replay());
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.read(memory, 2), "cb");
}

TEST_F(Graphs, BranchesRaceWithEachOther) {
  capture([&] {
    fork();
    EXPECT_OK(fill(list, memory, 'a', 8));
    EXPECT_OK(fill(child, memory, 'b', 8));
    join();
  });
  EXPECT_OK(replay());
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "race");
}

TEST_F(Graphs, ReplaysOfOneInstanceFollowEachOtherAndThoseOfTwoDoNot) {
  capture([&] { EXPECT_OK(fill(list, memory, 'a', 8)); });
  ze_command_list_handle_t other = gpu.inOrderList();
  const auto replayOnBoth = [&](const std::function<void()>& between) {
    EXPECT_OK(replay());
    between();
    EXPECT_OK(replay(other));
    EXPECT_OK(zeDeviceSynchronize(gpu.devices[0]));
  };
  replayOnBoth([] {});
  EXPECT_EQ(gpu.rules(), "");
  replayOnBoth([&] { EXPECT_OK(instantiate()); });
  EXPECT_EQ(gpu.rules(), "race");
}

TEST_F(Graphs, AReplayWaitsForItsEventsAndSignalsAfterAllItsWork) {
  *output = '-';
  capture([&] { EXPECT_OK(fill(list, output, 'a', 8)); });
  ze_event_handle_t gate = gpu.event(), done = newCounter(gpu);
  EXPECT_OK(replay(list, done, {gate}));
  EXPECT_RESULT(zeEventQueryStatus(done), NOT_READY);
  EXPECT_EQ(*output, '-');
  EXPECT_OK(zeEventHostSignal(gate));
  EXPECT_OK(zeEventHostSynchronize(done, forever));
  EXPECT_EQ(*output, 'a');
  EXPECT_OK(zeExecutableGraphDestroyExt(executable));
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(Graphs, ExternalEventsAreBoundAtEachReplay) {
  ze_event_handle_t ready = newCounter(gpu, ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL);
  ze_event_handle_t done = newCounter(gpu, ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL);
  capture([&] { EXPECT_OK(copy(list, output, memory, 8, done, {ready})); });
  for (const char value : {'a', 'b'}) {
    *input = value;
    EXPECT_OK(copy(child, memory, input, 8, ready));
    EXPECT_OK(replay());
    EXPECT_OK(zeEventHostSynchronize(done, forever));
    EXPECT_EQ(*output, value);
  }
  EXPECT_EQ(gpu.rules(), "");
}

TEST_F(Graphs, WhatAReplayNeedsIsInUseAndMustExist) {
  capture([&] { EXPECT_OK(fill(list, memory, 'a', 8)); });
  EXPECT_OK(replay());
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_NE(replay(), ZE_RESULT_SUCCESS);
  EXPECT_OK(zeExecutableGraphDestroyExt(executable));
  EXPECT_EQ(gpu.rules(), "in-use, use-after-free, in-use");
}

TEST_F(Graphs, AnEventMustOutliveTheInstantiation) {
  begin();
  EXPECT_OK(barrier(list, forked));
  EXPECT_OK(end());
  EXPECT_OK(zeEventDestroy(forked));
  EXPECT_RESULT(instantiate(), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-handle");
}

TEST_F(Graphs, AReplayNeedsAListOfTheSameKind) {
  capture([&] { EXPECT_OK(fill(list, memory, 'a', 8)); });
  EXPECT_RESULT(replay(child), INVALID_COMMAND_LIST_TYPE);
  EXPECT_RESULT(replay(gpu.regularList()), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-argument, invalid-state");
}

TEST_F(Graphs, AForkMustBeJoinedAfterItsLastWork) {
  begin();
  fork();
  EXPECT_RESULT(end(), GRAPH_UNJOINED_FORKS);
  EXPECT_RESULT(zeGraphIsEmptyExt(graph), INVALID_GRAPH);
  EXPECT_RESULT(instantiate(), INVALID_GRAPH);

  begin();
  fork();
  join();
  EXPECT_OK(copy(child, output, memory, 8));
  EXPECT_RESULT(end(), GRAPH_UNJOINED_FORKS);
  EXPECT_TRUE(contains(gpu.text(), "with work after its join"));

  begin();
  fork();
  join();
  EXPECT_OK(barrier(child, gpu.event()));
  EXPECT_OK(end());
}

TEST_F(Graphs, ACaptureRefusesWhatItCannotRecord) {
  capture([] {});
  EXPECT_RESULT(zeGraphIsEmptyExt(graph), QUERY_TRUE);
  ze_command_list_handle_t regular = gpu.regularList(), other = gpu.inOrderList();
  ze_command_list_handle_t synchronous = gpu.immediateList(0, {.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS});
  EXPECT_RESULT(end(), COMMAND_LIST_NOT_CAPTURING);
  EXPECT_RESULT(zeCommandListBeginGraphCaptureExt(regular, nullptr), INVALID_ARGUMENT);
  EXPECT_RESULT(zeCommandListBeginGraphCaptureExt(synchronous, nullptr), INVALID_ARGUMENT);
  begin();
  fork();
  EXPECT_RESULT(zeCommandListBeginGraphCaptureExt(list, nullptr), INVALID_ARGUMENT);
  EXPECT_RESULT(finish(list), GRAPH_CAPTURE_UNSUPPORTED);
  EXPECT_RESULT(zeEventHostSynchronize(forked, forever), GRAPH_CAPTURE_UNSUPPORTED);
  EXPECT_RESULT(replay(), GRAPH_CAPTURE_UNSUPPORTED);
  EXPECT_RESULT(zeCommandListImmediateAppendCommandListsExp(list, 0, nullptr, nullptr, 0, nullptr),
                GRAPH_CAPTURE_UNSUPPORTED);
  EXPECT_RESULT(barrier(synchronous, nullptr, {forked}), INVALID_COMMAND_LIST_TYPE);
  EXPECT_RESULT(barrier(other, forked), GRAPH_INTERNAL_EVENT);
  EXPECT_RESULT(zeCommandListEndGraphCaptureExt(child, nullptr, &graph), INVALID_ARGUMENT);
  EXPECT_RESULT(instantiate(), INVALID_ARGUMENT);
  EXPECT_OK(zeCommandListBeginGraphCaptureExt(other, nullptr));
  EXPECT_RESULT(barrier(other, nullptr, {forked}), GRAPH_CAPTURE_MERGE_ATTEMPT);
  uint64_t refusals = 0;
  for (const report::Finding& finding : gpu.findings())
    refusals += finding.rule == report::Rule::InvalidState ? finding.count : 0;
  EXPECT_EQ(refusals, 13);
  join();
  EXPECT_OK(end());
}

TEST_F(Graphs, DestructionCallsBackAndEndsACapture) {
  EXPECT_OK(zeGraphCreateExt(gpu.context, nullptr, &graph));
  EXPECT_OK(zeCommandListBeginCaptureIntoGraphExt(list, graph, nullptr));
  ze_graph_handle_t current = nullptr;
  ze_command_list_handle_t primary = nullptr;
  EXPECT_OK(zeCommandListGetGraphExt(list, &current));
  EXPECT_OK(zeGraphGetPrimaryCommandListExt(current, &primary));
  EXPECT_EQ(primary, list);
  ze_event_handle_t event = gpu.event();
  const auto signal = [](void* data) { zeEventHostSignal(static_cast<ze_event_handle_t>(data)); };
  EXPECT_OK(zeGraphSetDestructionCallbackExt(graph, signal, event, nullptr));
  EXPECT_OK(zeGraphDestroyExt(graph));
  EXPECT_OK(zeEventQueryStatus(event));
  EXPECT_RESULT(zeCommandListGetGraphExt(list, &current), COMMAND_LIST_NOT_CAPTURING);
  EXPECT_EQ(gpu.rules(), "invalid-state");
}

TEST_F(Graphs, OneThatIsDestroyedBeforeItsInstanceStillReplays) {
  capture([&] { EXPECT_OK(fill(list, output, 'a', 8)); });
  ze_graph_handle_t source = nullptr;
  EXPECT_OK(zeExecutableGraphGetSourceGraphExt(executable, &source));
  EXPECT_OK(zeGraphDestroyExt(source));
  EXPECT_OK(replay());
  EXPECT_OK(finish(list));
  EXPECT_EQ(*output, 'a');
  EXPECT_EQ(gpu.rules(), "suspicious");
}

TEST_F(Graphs, TheOlderNamesHaveTheirOwnArgumentsAndAnswers) {
  using List = ze_command_list_handle_t;
  using Graph = ze_graph_handle_t;
  EXPECT_OK(
      (lookUp<ze_result_t(ze_context_handle_t, Graph*, void*)>(gpu, "zeGraphCreateExp")(gpu.context, &graph, nullptr)));
  EXPECT_OK((lookUp<ze_result_t(List, Graph, const void*)>(gpu, "zeCommandListBeginCaptureIntoGraphExp")(list, graph,
                                                                                                         nullptr)));
  EXPECT_EQ(lookUp<ze_result_t(List)>(gpu, "zeCommandListIsGraphCaptureEnabledExp")(list), 0x7fff0000);
  EXPECT_OK(fill(list, output, 'a', 8));
  EXPECT_OK((lookUp<ze_result_t(List, Graph*, void*)>(gpu, "zeCommandListEndGraphCaptureExp")(list, nullptr, nullptr)));
  EXPECT_EQ(lookUp<ze_result_t(Graph)>(gpu, "zeGraphIsEmptyExp")(graph), 0x7fff0001);
  const auto make = lookUp<ze_result_t(Graph, decltype(executable)*, void*)>(gpu, "zeCommandListInstantiateGraphExp");
  EXPECT_OK(make(graph, &executable, nullptr));
  EXPECT_OK(replay());
  EXPECT_OK(finish(list));
  EXPECT_EQ(*output, 'a');
}

TEST_F(Graphs, ADumpShowsCommandsAndForks) {
  capture([&] {
    fork();
    EXPECT_OK(copy(child, output, memory, 8));
    join();
  });
  const ScratchFolder folder;
  const std::string path = folder.path() + "/graph.dot";
  EXPECT_OK(zeGraphDumpContentsExt(graph, path.c_str(), nullptr));
  EXPECT_TRUE(contains(folder.read("graph.dot"), "n2 [label=\"copy\\nthe "));
  EXPECT_TRUE(contains(folder.read("graph.dot"), "n0 -> n1 [style=dashed"));
  EXPECT_RESULT(zeGraphDumpContentsExt(graph, (path + "/none").c_str(), nullptr), UNKNOWN);
  EXPECT_TRUE(contains(gpu.text(), "Not a directory"));
}

} // namespace
} // namespace zesim::test
