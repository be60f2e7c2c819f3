// Which work needs this memory or object? Here commands use things that are none of their operands, or only seem to.

#include "tests/kernel/kernel_gpu.h"
#include "tests/simulator/views.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace zesim::test {
namespace {

using namespace std::chrono_literals;

constexpr auto followsDevicePointers = ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;

/// do { ++*(uint32_t*)a1; ++a0[1]; } while (a0[0] == 0);
/// The driver cannot tell that a1 is a pointer.
Assembly countUntilReleased() {
  return {.parameters = {"p_i32", "i64"}, .body = R"(
    %rounds = OpPtrAccessChain %p_i32 %a0 %c1
    %target = OpConvertUToPtr %p_i32 %a1
    OpBranch %round
    %round = OpLabel
    %old = OpAtomicIIncrement %i32 %target %c0 %c0
    %before = OpAtomicIIncrement %i32 %rounds %c0 %c0
    %released = OpAtomicLoad %i32 %a0 %c0 %c0
    %goesOn = OpIEqual %bool %released %c0
    OpBranchConditional %goesOn %round %end
    %end = OpLabel)"};
}

/// A kernel on a list of its own, which the host can start, watch and release.
class Counter {
public:
  Counter(KernelGpu& gpu, const void* target, ze_kernel_indirect_access_flags_t flags, ze_event_handle_t gate = nullptr)
      : list(gpu.inOrderList()), words_(gpu.zeros(2)) {
    ze_kernel_handle_t kernel = gpu.kernel(countUntilReleased());
    EXPECT_OK(zeKernelSetIndirectAccess(kernel, flags));
    if (gate) {
      EXPECT_OK(barrier(list, nullptr, {gate}));
    }
    EXPECT_OK(gpu.append(list, kernel, {}, {words_, target}));
  }

  uint32_t rounds() const { return std::atomic_ref(words_[1]); }
  void start() const {
    while (rounds() == 0)
      ASSERT_EQ(zeCommandListHostSynchronize(list, 1'000'000), ZE_RESULT_NOT_READY);
  }
  void release() const { std::atomic_ref<uint32_t>{words_[0]}.store(1); }
  void finish() const {
    release();
    EXPECT_OK(test::finish(list));
  }

  ze_command_list_handle_t list;

private:
  std::span<uint32_t> words_;
};

/// A Counter has its words in host memory.
const std::string notPaging = "devices: [{name: gpu, model: arc-a770, host_atomics: true}]";
const std::string paging = "devices: [{name: gpu, model: arc-b580}]";

TEST(RunningKernel, UsesWhatItHasReachedAndNothingElse) {
  KernelGpu gpu(notPaging);
  char *target = gpu.deviceMemory(0), *unrelated = gpu.deviceMemory(0);
  const Counter counter(gpu, target, followsDevicePointers);
  counter.start();
  EXPECT_OK(zeMemFree(gpu.context, unrelated));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(zeMemFree(gpu.context, target));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 4096);
  counter.finish();
  EXPECT_EQ(gpu.rules(), "in-use");
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
}

TEST(RunningKernel, KeepsMemoryFromBeingEvictedOrUnmapped) {
  KernelGpu gpu(notPaging);
  Reserved pages(gpu);
  char* target = pages.map(0, 1, pages.physical(1));
  const Counter counter(gpu, target, 0);
  counter.start();
  char* resident = gpu.deviceMemory(0);
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], resident, 1));
  const Counter another(gpu, resident, 0);
  another.start();
  EXPECT_OK(zeContextEvictMemory(gpu.context, gpu.devices[0], resident, 1));
  pages.unmap(0, 1);
  const std::vector findings = gpu.copyOfFindings();
  counter.finish();
  another.finish();
  ASSERT_GE(findings.size(), 2);
  EXPECT_TRUE(contains(findings[0].message, "is evicted from gpu while pending work there needs it"));
  EXPECT_TRUE(contains(findings[1].message, "is unmapped while pending work needs it"));
}

TEST(RunningKernel, LosesNoWriteToAnExportAndDoesNotHoldItUp) {
  KernelGpu gpu(notPaging);
  constexpr size_t size = 16 * MiB;
  char* target = gpu.deviceMemory(0, size);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, target, 0, 4));
  EXPECT_OK(fill(list, target + 4, 'x', size - 4));
  EXPECT_OK(finish(list));
  const Counter counter(gpu, target, followsDevicePointers);
  counter.start();
  const char* alias = aliasOf(gpu, target);
  counter.finish();
  const uint32_t rounds = counter.rounds();
  EXPECT_EQ(gpu.read(alias, 4), std::string(reinterpret_cast<const char*>(&rounds), 4));
  EXPECT_EQ(gpu.rules(), "");
}

TEST(QueuedKernel, UsesOnlyTheMappingThatItsArgumentPointsInto) {
  KernelGpu gpu(notPaging);
  Reserved pages(gpu);
  char* second = pages.map(0, 2, pages.physical(2)) + page;
  EXPECT_OK(gpu.append(gpu.inOrderList(), gpu.kernel(increment()), {}, {second}));
  pages.setAccess(1, 1, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
  pages.unmap(0, 1);
  EXPECT_EQ(gpu.rules(), "suspicious"); // for unmapping a part
  pages.unmap(1, 1);
  EXPECT_EQ(gpu.rules(), "suspicious, in-use");
}

TEST(QueuedKernel, RacesThroughAnAlias) {
  KernelGpu gpu(notPaging, {.grace = {}, .kernelRaces = true});
  char* memory = gpu.deviceMemory(0);
  ze_command_list_handle_t one = gpu.inOrderList(), other = gpu.inOrderList();
  EXPECT_OK(gpu.append(one, gpu.kernel(increment()), {}, {aliasOf(gpu, memory) + 8}));
  EXPECT_OK(fill(other, memory + 11, 0, 1));
  EXPECT_OK(finish(one));
  EXPECT_OK(finish(other));
  EXPECT_EQ(gpu.rules(), "race");
}

TEST(BlockingFree, WaitsForAKernelThatAnotherThreadLetsGo) {
  KernelGpu gpu(notPaging);
  char* target = gpu.deviceMemory(0);
  ze_event_handle_t gate = gpu.event();
  const Counter counter(gpu, target, followsDevicePointers, gate);
  counter.release();
  std::thread opener([&] {
    std::this_thread::sleep_for(200ms);
    EXPECT_OK(zeEventHostSignal(gate));
  });
  EXPECT_OK(freeWith(gpu, target, blockingFree));
  EXPECT_EQ(counter.rounds(), 1);
  opener.join();
  EXPECT_EQ(gpu.rules(), "");
}

TEST(BlockingFree, DoesNotWaitForAKernelThatNothingLetsIn) {
  for (const std::string& machine : {notPaging, paging}) {
    KernelGpu gpu(machine);
    char* unrelated = gpu.deviceMemory(0);
    const Counter counter(gpu, gpu.zeros(1).data(), ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST);
    counter.start();
    EXPECT_OK(freeWith(gpu, unrelated, blockingFree)); // would never return
    counter.finish();
    EXPECT_EQ(gpu.rules(), "");
    EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
  }
}

TEST(BlockingFree, KeepsTheMemoryForAKernelThatOnlyPagingLetsIn) {
  KernelGpu gpu(paging);
  char* target = gpu.deviceMemory(0);
  ze_event_handle_t gate = gpu.event();
  const Counter gated(gpu, target, 0, gate);
  EXPECT_OK(freeWith(gpu, target, blockingFree));
  EXPECT_OK(zeEventHostSignal(gate));
  gated.finish();
  EXPECT_EQ(gated.rounds(), 1);
  EXPECT_EQ(gpu.rules(), "");
}

TEST(BlockingFree, KeepsTheMemoryForAPossibleUserThatWaitsForTheCaller) {
  KernelGpu gpu(notPaging);
  char* target = gpu.deviceMemory(0);
  ze_event_handle_t gate = gpu.event();
  const Counter counter(gpu, target, followsDevicePointers, gate);
  EXPECT_OK(freeWith(gpu, target, blockingFree));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 4096);
  EXPECT_OK(zeEventHostSignal(gate));
  counter.finish();
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
}

TEST(DeferredFree, CoversEarlierKernelsAndNoLaterOne) {
  KernelGpu gpu(notPaging);
  char* target = gpu.deviceMemory(0);
  const Counter earlier(gpu, target, followsDevicePointers);
  EXPECT_OK(freeWith(gpu, target, deferredFree));
  const Counter later(gpu, target, followsDevicePointers);
  later.finish();
  earlier.finish();
  EXPECT_EQ(earlier.rounds(), 1);
  EXPECT_EQ(later.rounds(), 0);
  EXPECT_EQ(gpu.rules(), "use-after-free");
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 0);
}

TEST(TimestampQuery, UsesTheEventsThatItReads) {
  Gpu gpu("single");
  ze_event_handle_t pending = gpu.event(), recorded = gpu.event();
  const auto query = [&](ze_command_list_handle_t list, ze_event_handle_t event) {
    EXPECT_OK(
        zeCommandListAppendQueryKernelTimestamps(list, 1, &event, gpu.hostMemory(), nullptr, nullptr, 0, nullptr));
  };
  ze_command_list_handle_t regular = gpu.regularList();
  query(gpu.inOrderList(), pending);
  query(regular, recorded);
  EXPECT_OK(zeCommandListClose(regular));
  EXPECT_OK(zeEventDestroy(pending));
  EXPECT_OK(zeEventDestroy(recorded));
  EXPECT_RESULT(execute(gpu.queue(), regular), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "in-use, invalid-handle");
}

/// A module with a function that calls `imported` if that is given, and a kernel that calls the function.
Bytes linkable(const std::string& exported, const std::string& imported = "") {
  Assembly assembly{.body = "%called = OpFunctionCall %void %own",
                    .annotations = "OpDecorate %own LinkageAttributes \"" + exported + "\" Export\n",
                    .declarations = "%action = OpTypeFunction %void\n"};
  if (!imported.empty()) {
    assembly.annotations += "OpDecorate %other LinkageAttributes \"" + imported + "\" Import";
    assembly.declarations += "%other = OpFunction %void None %action\nOpFunctionEnd\n";
  }
  assembly.declarations += std::string("%own = OpFunction %void None %action\n%start = OpLabel\n") +
                           (imported.empty() ? "" : "%passed = OpFunctionCall %void %other\n") +
                           "OpReturn\nOpFunctionEnd\n";
  return assemble(assembly);
}

TEST(LinkedModule, IsUsedOnlyByKernelsThatCallIt) {
  KernelGpu gpu("single");
  std::array modules{gpu.build(linkable("top", "middle")), gpu.build(linkable("middle", "bottom")),
                     gpu.build(linkable("bottom")), gpu.build(linkable("aside"))};
  EXPECT_OK(zeModuleDynamicLink(3, &modules[1], nullptr));
  EXPECT_OK(zeModuleDynamicLink(2, &modules[0], nullptr));
  ze_command_list_handle_t list = gpu.inOrderList();
  ze_kernel_handle_t kernel = gpu.kernel(modules[0]);
  EXPECT_OK(gpu.append(list, kernel, {}, {}));
  EXPECT_OK(zeModuleDestroy(modules[3]));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(zeModuleDestroy(modules[2]));
  EXPECT_RESULT(gpu.append(list, kernel, {}, {}), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "in-use, invalid-handle");
}

/// On the process's own machine, since a Simulation takes no part in forks.
void destroyAModuleDuringAFork() {
  alarm(60);
  setenv("ZESIM_TOPOLOGY", "single", 1);
  uint32_t one = 1;
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  const ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  EXPECT_OK(zeDriverGet(&one, &driver));
  EXPECT_OK(zeDeviceGet(driver, &one, &device));
  EXPECT_OK(zeContextCreate(driver, &contextDesc, &context));

  // Between the start of the machine and that of the kernel library, so it would run between their handlers.
  static std::atomic<bool> forking = false;
  pthread_atfork([] { forking = true, std::this_thread::sleep_for(200ms); }, nullptr, nullptr);

  const Bytes spirv = assemble(Assembly{});
  const ze_module_desc_t moduleDesc{
      .stype = ZE_STRUCTURE_TYPE_MODULE_DESC, .inputSize = spirv.size(), .pInputModule = spirv.data()};
  const ze_kernel_desc_t kernelDesc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "test"};
  const ze_command_queue_desc_t listDesc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                         .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  const ze_group_count_t groups{1, 1, 1};
  ze_module_handle_t module = nullptr;
  ze_kernel_handle_t kernel = nullptr;
  ze_command_list_handle_t list = nullptr;
  EXPECT_OK(zeModuleCreate(context, device, &moduleDesc, &module, nullptr));
  EXPECT_OK(zeKernelCreate(module, &kernelDesc, &kernel));
  EXPECT_OK(zeCommandListCreateImmediate(context, device, &listDesc, &list));
  EXPECT_OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
  EXPECT_OK(zeKernelDestroy(kernel));

  std::thread destroyer([&] {
    while (!forking)
      std::this_thread::yield();
    EXPECT_OK(zeModuleDestroy(module));
  });
  const pid_t child = fork();
  if (child == 0)
    _exit(0);
  destroyer.join();
  _exit(waitpid(child, nullptr, 0) == child && !testing::Test::HasFailure() ? 0 : 1);
}

TEST(ForkDeathTest, TakesTheLocksInTheOrderOfEveryCall) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(destroyAModuleDuringAFork(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace zesim::test
