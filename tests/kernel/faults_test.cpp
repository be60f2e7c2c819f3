// The faults of opencl/faults.cl, as an optimising and a debugging compiler leave them.

#include "tests/kernel/kernel_gpu.h"

#include <gmock/gmock.h>

namespace zesim::test {
namespace {

constexpr size_t words = 256;

class Subject : public KernelGpu {
public:
  Subject(const Bytes& module, bool strict)
      : KernelGpu("devices: [{name: gpu, model: arc-b580}]", {.grace = {}, .strict = strict}), host(zeros(words)),
        device(deviceMemory(0, words * sizeof(uint32_t))), list(inOrderList()), module_(build(module)) {}

  void submit(const char* name, uint32_t faulty) {
    EXPECT_OK(append(list, kernel(module_, name), line(2, 64), {host, device, faulty}));
  }
  std::string rulesAfter(const char* name, uint32_t faulty) {
    submit(name, faulty);
    EXPECT_OK(finish(list));
    return rules();
  }

  const std::span<uint32_t> host;
  char* const device;
  ze_command_list_handle_t list;

private:
  ze_module_handle_t module_;
};

class KernelFaults : public testing::TestWithParam<const char*> {
protected:
  void SetUp() override {
    if (module.empty())
      GTEST_SKIP() << "OpenCL C needs clang-19, and llvm-spirv-19 or DPC++";
  }

  void expectOnlyWhenFaulty(const char* rule, bool strict, std::initializer_list<const char*> kernels) {
    for (const char* name : kernels) {
      Subject gpu(module, strict);
      EXPECT_EQ(gpu.rulesAfter(name, 0), "") << name << "\n" << gpu.text();
      EXPECT_EQ(gpu.rulesAfter(name, 1), rule) << name << "\n" << gpu.text();
    }
  }
  std::string textOf(const char* name) {
    Subject gpu(module, true);
    gpu.rulesAfter(name, 1);
    return gpu.text();
  }

  const Bytes module = openClModule("faults", GetParam());
};
INSTANTIATE_TEST_SUITE_P(Builds, KernelFaults, testing::Values("optimised", "debug"),
                         [](const auto& info) { return info.param; });

TEST_P(KernelFaults, DivergenceIsFoundByDefault) {
  expectOnlyWhenFaulty("divergence", false,
                       {"sub_group_returns_before_barrier", "lane_returns_before_barrier", "counts_of_barriers_differ",
                        "group_sum_of_some", "sub_group_sum_of_some"});
  EXPECT_TRUE(contains(textOf("lane_returns_before_barrier"), "missing   global id (5, 0, 0)"));
}

TEST_P(KernelFaults, KernelsWhoseNamesDifferInDigitsHaveAFindingEach) {
  Subject gpu(module, false);
  for (const char* name : {"stage1", "stage2", "stage1"})
    gpu.rulesAfter(name, 1);
  EXPECT_EQ(gpu.rules(), "out-of-bounds, out-of-bounds");
}

TEST_P(KernelFaults, PrivateArraysHaveExactBounds) {
  for (const bool strict : {false, true})
    expectOnlyWhenFaulty("out-of-bounds", strict, {"one_private_row_too_long", "private_index_below_zero"});
}

TEST_P(KernelFaults, WorkItemsRace) {
  expectOnlyWhenFaulty("race", true,
                       {"neighbour_in_local_memory", "tile_refilled_early", "local_fence_for_global_memory",
                        "sub_group_barrier_for_the_group", "values_differ", "bytes_of_one_word",
                        "plain_read_beside_atomics", "counter_cleared_late", "winner_reads_its_swap",
                        "copy_before_barrier", "guess_before_an_atomic"});
  EXPECT_THAT(
      textOf("neighbour_in_local_memory"),
      testing::ContainsRegex(R"(id \(0, 0, 0\).*source +faults.cl:[0-9]+.*other +global id \(1, 0, 0\).*faults.cl:)"));
}

TEST_P(KernelFaults, ShufflesAndVotesOrderOnlyTheirSubGroup) {
  expectOnlyWhenFaulty("race", true, {"shuffle_for_the_group", "vote_for_the_group", "neighbour_after_many_shuffles"});
}

TEST_P(KernelFaults, ALoadThatTheCompilerMovedUpRacesOnlyIfItIsNeeded) {
  expectOnlyWhenFaulty("race", true,
                       {"word_kept_in_a_register", "word_chosen_by_a_condition", "word_read_ahead_of_a_loop"});
}

TEST_P(KernelFaults, OnlyReleaseAndAcquireOrderWorkGroups) {
  for (const char* name : {"last_group_adds_up", "fences_around_a_relaxed_counter"})
    for (const uint32_t faulty : {0U, 1U}) {
      Subject gpu(module, true);
      EXPECT_EQ(gpu.rulesAfter(name, faulty), faulty ? "race" : "") << name;
      EXPECT_EQ(gpu.host[3], 14U);
    }
}

TEST_P(KernelFaults, UninitialisedValuesCountWhereTheyMatter) {
  expectOnlyWhenFaulty("uninitialized", true,
                       {"address_from_local_memory", "private_element_unset", "shuffle_from_absent_lane",
                        "moved_or_computed", "bit_set_in_an_unset_word", "computed_and_dropped"});
  EXPECT_EQ(Subject(module, true).rulesAfter("branch_on_device_memory", 0), "");
  EXPECT_THAT(textOf("branch_on_device_memory"), testing::ContainsRegex("branches on.*origin +bytes of memory#2"));
  EXPECT_THAT(textOf("address_from_local_memory"), testing::ContainsRegex("takes an address.*origin .*places"));
  EXPECT_THAT(textOf("shuffle_from_absent_lane"), testing::ContainsRegex("origin +a shuffle"));
}

TEST_P(KernelFaults, TheCostlyChecksAreOffByDefault) {
  for (const char* name : {"values_differ", "branch_on_device_memory"})
    EXPECT_EQ(Subject(module, false).rulesAfter(name, 1), "");
}

TEST_P(KernelFaults, CopiesCarryUndefinedBytesToTheHost) {
  Subject gpu(module, true);
  EXPECT_EQ(gpu.read(gpu.device, 4), "\xfe\xfe\xfe\xfe");
  EXPECT_EQ(gpu.rulesAfter("adds_to_device_memory", 0), "");
  char* other = gpu.deviceMemory(0);
  EXPECT_OK(copy(gpu.list, other, gpu.device, 8));
  EXPECT_OK(fill(gpu.list, gpu.device, 1, 4));
  EXPECT_OK(finish(gpu.list));
  EXPECT_EQ(gpu.read(gpu.device, 5), "\1\1\1\1\xfe");
  gpu.read(other + 4, 4);
  EXPECT_EQ(gpu.rules(), "");
  gpu.read(other, 4);
  EXPECT_EQ(gpu.rules(), "uninitialized");
  EXPECT_TRUE(contains(gpu.text(), "bytes of memory#2 that nothing had written"));
}

} // namespace
} // namespace zesim::test
