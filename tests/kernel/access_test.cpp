// Each check on a kernel's accesses: a faulty launch, and its innocent twin.

#include "tests/kernel/kernel_gpu.h"

#include <algorithm>

namespace zesim::test {
namespace {

/// a0[gid * stride + offset] = 1, with a 32-bit index.
Assembly storeOne() {
  return {.parameters = {"p_i32", "i32", "i32"},
          .body = R"(OpLine %file 7 1
                     %id = OpUConvert %i32 %gid
                     %scaled = OpIMul %i32 %id %a1
                     %index = OpIAdd %i32 %scaled %a2
                     %element = OpPtrAccessChain %p_i32 %a0 %index
                     OpStore %element %c1)",
          .annotations = R"(%file = OpString "/src/store.cl")"};
}

/// a0[0] = **a1
Assembly chase() {
  return {.parameters = {"p_i32", "pp"},
          .body = "%pointer = OpLoad %p_i32 %a1\n%value = OpLoad %i32 %pointer\nOpStore %a0 %value",
          .declarations = "%pp = OpTypePointer CrossWorkgroup %p_i32"};
}

Assembly copyElements() {
  return elementwise({"i32", "i32"}, "%result = OpCopyObject %i32 %x0");
}

Assembly loadAtomically() {
  return {.parameters = {"p_i32"}, .body = "%value = OpAtomicLoad %i32 %a0 %c1 %c0"};
}

std::string twoCards(const std::string& link) {
  return "devices: [{name: a, model: arc-a770}, {name: b, model: arc-a770}]\nlinks: [" + link + "]";
}

char* filled(KernelGpu& gpu, char* memory, size_t device) {
  ze_command_list_handle_t list = gpu.inOrderList(device);
  EXPECT_OK(fill(list, memory, 7, 4));
  EXPECT_OK(finish(list));
  return memory;
}

/// Returns what a kernel on the first device finds by following a pointer to `target`.
uint32_t follow(KernelGpu& gpu, char* target, ze_kernel_indirect_access_flags_t flags) {
  const std::span result = gpu.zeros(1);
  ze_kernel_handle_t kernel = gpu.kernel(chase());
  EXPECT_OK(zeKernelSetIndirectAccess(kernel, flags));
  gpu.run(kernel, {}, {result, gpu.array(std::vector{target})});
  return result[0];
}
constexpr uint32_t sevens = 0x07070707;
constexpr ze_kernel_indirect_access_flags_t allFlags = 7;

TEST(KernelBounds, AnOverrunNamesKernelWorkItemAllocationAndLine) {
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel = gpu.kernel(storeOne());
  char* memory = gpu.deviceMemory(0, 4000);
  gpu.run(kernel, line(10, 100), {memory, 1, 0});
  EXPECT_EQ(gpu.text(), "");
  gpu.run(kernel, line(64, 64), {memory, 1, 0});
  EXPECT_EQ(gpu.rules(), "out-of-bounds");
  for (const char* part : {"kernel test on gpu writes outside memory#1", "4 bytes at offset 4000", "store.cl:7",
                           "global id (1000, 0, 0), local id (40, 0, 0), in work-group (15, 0, 0)"})
    EXPECT_TRUE(contains(gpu.text(), part));

  const std::span later = gpu.zeros(2);
  gpu.run(kernel, line(1, 2), {later, 1, 0});
  EXPECT_EQ(valuesOf(later), (std::vector<uint32_t>{1, 1})) << "the machine works on";
}

TEST(KernelBounds, AreExactForEveryPatternOfAccess) {
  for (const int stride : {1, 3, 0, -1}) {
    for (const int beyond : {0, 1}) {
      KernelGpu gpu("single");
      // With a constant stride, whole batches are checked at once.
      Assembly assembly = storeOne();
      assembly.declarations = "%stride = OpConstant %i32 " + std::to_string(static_cast<uint32_t>(stride));
      assembly.body.replace(assembly.body.find("%a1"), 3, "%stride");
      const std::span memory = gpu.zeros(static_cast<size_t>(63 * std::abs(stride) + 1));
      gpu.run(gpu.kernel(assembly), line(2, 32), {memory, 0, stride < 0 ? 63 - beyond : beyond});
      EXPECT_EQ(gpu.rules(), beyond ? "out-of-bounds" : "") << "stride " << stride;
      EXPECT_TRUE(beyond || std::ranges::count(memory, 1U) == (stride == 0 ? 1 : 64));
    }
  }
}

TEST(KernelBounds, AnAccessThatStraddlesTheEndIsOutside) {
  KernelGpu gpu("single");
  gpu.run(gpu.kernel(storeOne()), line(1, 2), {gpu.deviceMemory(0, 7), 1, 0});
  EXPECT_TRUE(contains(gpu.text(), "4 bytes at offset 4"));
}

constexpr size_t page = 64 << 10;

/// Reserves three pages, and maps the first two to physical memory of their own.
char* twoMappings(KernelGpu& gpu) {
  void* reserved = nullptr;
  EXPECT_OK(zeVirtualMemReserve(gpu.context, nullptr, 3 * page, &reserved));
  for (size_t index = 0; index < 2; ++index) {
    ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page};
    ze_physical_mem_handle_t memory = nullptr;
    EXPECT_OK(zePhysicalMemCreate(gpu.context, gpu.devices[0], &desc, &memory));
    EXPECT_OK(zeVirtualMemMap(gpu.context, static_cast<char*>(reserved) + index * page, page, memory, 0,
                              ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
  }
  return static_cast<char*>(reserved);
}

TEST(KernelBounds, AnAccessRunsOnFromOneMappingIntoTheNext) {
  const Assembly copyBytes{.parameters = {"p_i8", "p_i8", "i64"}, .body = "OpCopyMemorySized %a0 %a1 %a2"};
  const Assembly copyWord{.parameters = {"p_i64", "p_i64", "i64"},
                          .body = "%word = OpLoad %i64 %a1\nOpStore %a0 %word"};
  for (const Assembly& assembly : {copyBytes, copyWord}) {
    KernelGpu gpu("single");
    ze_kernel_handle_t kernel = gpu.kernel(assembly);
    char* const seam = twoMappings(gpu) + page;
    const std::span result = gpu.zeros<uint64_t>(1);
    gpu.run(kernel, {}, {seam - 3, gpu.array<char>({'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'}), uint64_t{8}});
    gpu.run(kernel, {}, {result, seam - 3, uint64_t{8}});
    EXPECT_EQ(gpu.text(), "");
    EXPECT_EQ(gpu.read(seam - 3, 3) + gpu.read(seam, 5), "abcdefgh");
    EXPECT_EQ(std::string_view(reinterpret_cast<char*>(result.data()), 8), "abcdefgh");
    gpu.run(kernel, {}, {seam + page - 3, result, uint64_t{8}});
    EXPECT_EQ(gpu.rules(), "out-of-bounds") << "nothing is mapped after the second";
  }
}

TEST(KernelBounds, AFillRunsOnFromOneMappingIntoTheNext) {
  const Assembly assembly{.parameters = {"p_i8", "i64"},
                          .body = "%filled = OpFunctionCall %void %memset %a0 %letter %a1",
                          .annotations = R"(OpDecorate %memset LinkageAttributes "llvm.memset.p1.i64" Import)",
                          .declarations = R"(%letter = OpConstant %i8 120
                                             %fills = OpTypeFunction %void %p_i8 %i8 %i64
                                             %memset = OpFunction %void None %fills
                                             OpFunctionEnd)"};
  KernelGpu gpu("single");
  char* const seam = twoMappings(gpu) + page;
  gpu.run(gpu.kernel(assembly), {}, {seam - 2, uint64_t{5}});
  EXPECT_EQ(gpu.text(), "");
  EXPECT_EQ(gpu.read(seam - 2, 2) + gpu.read(seam, 3), "xxxxx");
}

TEST(KernelBounds, ConstantsHaveBoundsAndAreReadOnly) {
  const auto findingsOf = [](const std::string& access, int index) {
    KernelGpu gpu("single");
    const Assembly assembly{.parameters = {"p_i32", "i32"},
                            .body = "%element = OpPtrAccessChain %p_constant %table %c0 %a1\n" + access,
                            .declarations = R"(%pair = OpTypeArray %i32 %c2
                                               %p_pair = OpTypePointer UniformConstant %pair
                                               %p_constant = OpTypePointer UniformConstant %i32
                                               %before = OpVariable %p_constant UniformConstant %c1
                                               %values = OpConstantComposite %pair %c3 %c4
                                               %table = OpVariable %p_pair UniformConstant %values)"};
    const std::span result = gpu.zeros(1);
    gpu.run(gpu.kernel(assembly), {}, {result, index});
    return std::to_string(result[0]) + gpu.text();
  };
  const std::string read = "%value = OpLoad %i32 %element\nOpStore %a0 %value";
  EXPECT_EQ(findingsOf(read, 1), "4");
  EXPECT_TRUE(contains(findingsOf(read, 2), "offset 8 of a read-only constant of the module, which has 8 bytes"));
  EXPECT_TRUE(contains(findingsOf("OpStore %element %c1", 0), "writes to a constant"));
}

TEST(KernelBounds, LanesThatDoNotRunAreNotChecked) {
  // if (id != 0) a0[(uint)(id - 1)] = a1[(uint)(id - 1)], whose index wraps around in the idle first lane.
  const Assembly assembly{.parameters = {"p_i32", "p_i32"}, .body = R"(
    %id = OpUConvert %i32 %gid
    %before = OpISub %i32 %id %c1
    %index = OpUConvert %i64 %before
    %runs = OpINotEqual %bool %id %c0
    OpBranchConditional %runs %then %end
    %then = OpLabel
    %from = OpPtrAccessChain %p_i32 %a1 %index
    %to = OpPtrAccessChain %p_i32 %a0 %index
    %value = OpLoad %i32 %from
    OpStore %to %value
    OpBranch %end
    %end = OpLabel)"};
  KernelGpu gpu("single");
  std::vector<uint32_t> values(63);
  std::ranges::generate(values, [next = 0U]() mutable { return ++next; });
  const std::span copy = gpu.zeros(63);
  gpu.run(gpu.kernel(assembly), line(1, 64), {copy, gpu.array(values)});
  EXPECT_EQ(gpu.text(), "");
  EXPECT_EQ(valuesOf(copy), values);
}

TEST(KernelBounds, LocalMemoryHasBoundsToo) {
  Assembly assembly{.parameters = {"p_local"},
                    .body = "%element = OpPtrAccessChain %p_local %a0 %gid\nOpStore %element %c1",
                    .declarations = "%p_local = OpTypePointer Workgroup %i32"};
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel = gpu.kernel(assembly);
  gpu.run(kernel, line(1, 64), {LocalBytes{256}});
  EXPECT_EQ(gpu.text(), "");
  gpu.run(kernel, line(1, 64), {LocalBytes{252}});
  EXPECT_EQ(gpu.rules(), "out-of-bounds");
  EXPECT_TRUE(contains(gpu.text(), "offset 252 of the local memory of argument 0, which has 252 bytes"));
}

TEST(KernelBounds, ANullPointerIsHarmlessUntilItIsFollowed) {
  KernelGpu gpu("single");
  char* const null = nullptr;
  gpu.run(gpu.kernel({.parameters = {"p_i32"}}), {}, {null});
  EXPECT_EQ(gpu.text(), "");
  gpu.run(gpu.kernel(storeOne()), {}, {null, 1, 0});
  EXPECT_EQ(gpu.rules(), "out-of-bounds");
  EXPECT_TRUE(contains(gpu.text(), "null pointer"));
}

TEST(KernelBounds, MallocMemoryNeedsSharedSystemSupport) {
  for (const bool supported : {false, true}) {
    KernelGpu gpu(supported ? "devices: [{name: a, model: arc-a770, shared_system_memory: true}]" : "single");
    std::vector<uint32_t> plain(5000);
    gpu.run(gpu.kernel(storeOne()), line(50, 100), {plain.data(), 1, 0});
    EXPECT_EQ(gpu.rules(), supported ? "" : "out-of-bounds");
    EXPECT_EQ(std::ranges::count(plain, 1U), supported ? 5000 : 0);
  }
}

TEST(KernelLifetime, FreedMemoryIsReportedWhenItIsUsed) {
  KernelGpu gpu("single");
  char* memory = gpu.deviceMemory(0);
  EXPECT_OK(zeMemFree(gpu.context, memory));
  gpu.run(gpu.kernel({.parameters = {"p_i32"}}), {}, {memory});
  EXPECT_EQ(gpu.text(), "");
  gpu.run(gpu.kernel(storeOne()), {}, {memory, 1, 0});
  EXPECT_EQ(gpu.rules(), "use-after-free");
}

TEST(KernelLifetime, AQueuedLaunchNeedsItsArgumentsAndModuleButNotItsKernel) {
  KernelGpu gpu("single");
  ze_module_handle_t module = gpu.build(assemble(storeOne()));
  ze_kernel_handle_t kernel = gpu.kernel(module);
  char* memory = gpu.deviceMemory(0);
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(gpu.append(list, kernel, {}, {memory, 1, 0}));
  EXPECT_OK(zeKernelDestroy(kernel));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_OK(zeMemFree(gpu.context, memory));
  EXPECT_OK(zeModuleDestroy(module));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "in-use, in-use");
}

TEST(KernelPeers, AnArgumentOnAnotherCardNeedsALinkInThatDirection) {
  for (const bool linked : {false, true}) {
    KernelGpu gpu(twoCards(linked ? "{accessor: a, owner: b}" : "{accessor: b, owner: a}"));
    const std::span result = gpu.zeros(1);
    gpu.run(gpu.kernel(copyElements()), {}, {result, filled(gpu, gpu.deviceMemory(1), 1)});
    EXPECT_EQ(gpu.rules(), linked ? "" : "peer-unreachable");
    EXPECT_EQ(result[0], linked ? sevens : 0);
  }
}

TEST(KernelPeers, AtomicsNeedALinkThatHasThem) {
  for (const bool atomics : {false, true}) {
    KernelGpu gpu(twoCards(atomics ? "{between: [a, b], atomics: true}" : "{between: [a, b]}"));
    char* counter = filled(gpu, gpu.deviceMemory(1), 1);
    gpu.run(gpu.kernel(increment()), line(2, 16), {counter});
    EXPECT_EQ(gpu.rules(), atomics ? "" : "peer-unreachable");
    EXPECT_EQ(gpu.read(counter, 1, 1)[0], atomics ? 7 + 32 : 7);
  }
}

TEST(KernelPeers, AKernelRunsOnlyOnItsOwnCard) {
  KernelGpu gpu("dual-dgpu");
  EXPECT_RESULT(gpu.append(gpu.inOrderList(1), gpu.kernel(Assembly{}, 0), {}, {}), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "wrong-context");
}

TEST(KernelResidency, AStoredPointerNeedsTheFlagOfItsKind) {
  for (const ze_kernel_indirect_access_flags_t kind :
       {ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE,
        ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED}) {
    KernelGpu gpu("single");
    char* const memories[] = {gpu.hostMemory(), gpu.deviceMemory(0), gpu.sharedMemory(0)};
    char* target = filled(gpu, memories[kind / 2], 0);
    EXPECT_EQ(follow(gpu, target, kind), sevens);
    EXPECT_EQ(gpu.text(), "");
    EXPECT_EQ(follow(gpu, target, allFlags & ~kind), 0U);
    EXPECT_EQ(gpu.rules(), "not-resident");
    EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], target, 4));
    EXPECT_EQ(follow(gpu, target, 0), sevens);
  }
}

TEST(KernelResidency, PagingCoversTheOwnCardButNeitherItNorFlagsAPeer) {
  KernelGpu gpu("b60x8");
  EXPECT_EQ(follow(gpu, filled(gpu, gpu.deviceMemory(0), 0), 0), sevens);
  char* remote = filled(gpu, gpu.deviceMemory(1), 1);
  EXPECT_OK(zeContextMakeMemoryResident(gpu.context, gpu.devices[0], remote, 4));
  EXPECT_EQ(follow(gpu, remote, 0), sevens);
  EXPECT_EQ(gpu.text(), "");
  EXPECT_OK(zeContextEvictMemory(gpu.context, gpu.devices[0], remote, 4));
  EXPECT_EQ(follow(gpu, remote, allFlags), 0U);
  EXPECT_EQ(gpu.rules(), "not-resident");
}

TEST(KernelAtomics, OnHostMemoryDependOnTheModel) {
  const Assembly store{.parameters = {"p_i32"}, .body = "OpAtomicStore %a0 %c1 %c0 %c1"};
  for (const auto& [machine, rules] :
       {std::pair<std::string, std::string>{"max1100x4", "invalid-argument"},
        {"devices: [{name: a, model: arc-b580, host_atomics: false}]", "invalid-argument"},
        {"single", "suspicious"},
        {"b60x8", ""},
        {"laptop", ""}}) {
    for (const auto& [assembly, result] : {std::pair{increment(), 1U}, {store, 1U}, {loadAtomically(), 0U}}) {
      KernelGpu gpu(machine);
      const std::span word = gpu.zeros(1);
      gpu.run(gpu.kernel(assembly), {}, {word});
      EXPECT_EQ(gpu.rules(), rules) << machine;
      EXPECT_EQ(contains(gpu.text(), "no atomics on host memory"), !rules.empty()) << machine;
      EXPECT_EQ(word[0], rules == "invalid-argument" ? 0 : result) << machine;
    }
  }
}

TEST(KernelAtomics, AModelWithoutThemOnHostMemoryHasThemElsewhereAndVolatileAccessesThere) {
  KernelGpu gpu("max1100x4");
  for (char* memory : {gpu.deviceMemory(0), gpu.sharedMemory(0)}) {
    gpu.run(gpu.kernel(increment()), {}, {filled(gpu, memory, 0)});
    EXPECT_EQ(gpu.read(memory, 1)[0], 8);
  }
  gpu.run(gpu.kernel({.parameters = {"p_i32"}, .body = "%x = OpLoad %i32 %a0 Volatile\nOpStore %a0 %x Volatile"}), {},
          {gpu.zeros(1)});
  EXPECT_EQ(gpu.text(), "");
}

TEST(KernelAtomics, MustBeAligned) {
  KernelGpu gpu("single");
  gpu.run(gpu.kernel(increment()), {}, {gpu.deviceMemory(0) + 2});
  EXPECT_EQ(gpu.rules(), "invalid-argument");
}

TEST(KernelAtomics, AMisalignedOneIsReportedOnceAndTheLaunchGoesOnToItsNextFault) {
  KernelGpu gpu("laptop");
  ze_kernel_handle_t kernel =
      gpu.kernel(Assembly{.parameters = {"p_i32", "p_i32"}, .body = R"(%old = OpAtomicIIncrement %i32 %a0 %c1 %c0
                                                             %element = OpPtrAccessChain %p_i32 %a1 %gid
                                                             OpStore %element %c1)"});
  const std::span counter = gpu.zeros<uint8_t>(8);
  const std::span results = gpu.zeros(5);
  gpu.run(kernel, line(5, 1), {&counter[2], results});
  EXPECT_EQ(gpu.rules(), "invalid-argument");
  EXPECT_EQ(gpu.findings()[0].count, 1U);
  EXPECT_TRUE(contains(gpu.text(), "in work-group (0, 0, 0)"));
  EXPECT_EQ(valuesOf(counter), (std::vector<uint8_t>{0, 0, 5, 0, 0, 0, 0, 0}));

  gpu.run(kernel, line(6, 1), {&counter[2], results});
  EXPECT_EQ(gpu.rules(), "invalid-argument, out-of-bounds");
  EXPECT_EQ(gpu.findings()[0].count, 2U) << "one launch has both faults";
}

TEST(KernelAtomics, ALoadNeedsNoRightToWrite) {
  KernelGpu gpu("single");
  char* const memory = twoMappings(gpu);
  EXPECT_OK(zeVirtualMemSetAccessAttribute(gpu.context, memory, page, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY));
  gpu.run(gpu.kernel(loadAtomically()), {}, {memory});
  EXPECT_EQ(gpu.text(), "");
  gpu.run(gpu.kernel(increment()), {}, {memory});
  EXPECT_TRUE(contains(gpu.text(), "atomically updates"));
}

TEST(KernelRaces, NeedAWriteAndAnAccessThatIsNotAtomic) {
  const Assembly load{.parameters = {"p_i32"}, .body = "%value = OpLoad %i32 %a0 Volatile"};
  const Assembly store{.parameters = {"p_i32"}, .body = "OpStore %a0 %c1"};
  const auto rulesOf = [](const Assembly& first, const Assembly& second) {
    KernelGpu gpu("single", {.grace = {}, .kernelRaces = true});
    char* memory = gpu.deviceMemory(0);
    const std::array lists{gpu.inOrderList(), gpu.inOrderList()};
    EXPECT_OK(gpu.append(lists[0], gpu.kernel(first), {}, {memory}));
    EXPECT_OK(gpu.append(lists[1], gpu.kernel(second), {}, {memory}));
    for (ze_command_list_handle_t list : lists)
      EXPECT_OK(finish(list));
    return gpu.rules();
  };
  EXPECT_EQ(rulesOf(loadAtomically(), load), "");
  EXPECT_EQ(rulesOf(loadAtomically(), increment()), "");
  EXPECT_EQ(rulesOf(loadAtomically(), store), "race");
  EXPECT_EQ(rulesOf(increment(), load), "race");
}

TEST(KernelRaces, OnlyRealOverlapsCount) {
  const auto rulesOf = [](const Assembly& assembly, const auto& argumentsOf) {
    KernelGpu gpu("single", {.grace = {}, .kernelRaces = true});
    ze_kernel_handle_t kernel = gpu.kernel(assembly);
    char* memory = gpu.deviceMemory(0, 1 << 16);
    const std::array lists{gpu.inOrderList(), gpu.inOrderList()};
    for (int which = 0; which < 2; ++which)
      EXPECT_OK(gpu.append(lists.at(static_cast<size_t>(which)), kernel, line(64, 64), argumentsOf(memory, which)));
    for (ze_command_list_handle_t list : lists)
      EXPECT_OK(finish(list));
    return gpu.rules();
  };
  using Arguments = std::vector<Argument>;
  EXPECT_EQ(rulesOf(storeOne(), [](char* memory, int which) { return Arguments{memory, 2, which}; }), "");
  EXPECT_EQ(rulesOf(storeOne(), [](char* memory, int which) { return Arguments{memory, 1, which * 4096}; }), "");
  EXPECT_EQ(rulesOf(storeOne(), [](char* memory, int which) { return Arguments{memory, 1, which * 4095}; }), "race");
  EXPECT_EQ(rulesOf(increment(), [](char* memory, int) { return Arguments{memory}; }), "");
}

} // namespace
} // namespace zesim::test
