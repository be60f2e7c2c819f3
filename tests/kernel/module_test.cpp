// Modules, kernels and launches as the API presents them.

#include "tests/kernel/kernel_gpu.h"
#include "tests/scratch_folder.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <sys/wait.h>
#include <thread>

namespace zesim::test {
namespace {

using Words = std::vector<uint32_t>;

/// a0[gid] = 2 * specialisation constant 5, which is 10 by default.
Assembly specialised() {
  Assembly assembly = elementwise({"i32"}, "%result = OpCopyObject %i32 %twice");
  assembly.annotations = "OpDecorate %given SpecId 5";
  assembly.declarations = "%given = OpSpecConstant %i32 10\n%twice = OpSpecConstantOp %i32 IMul %given %c2";
  return assembly;
}

ze_module_handle_t specialise(KernelGpu& gpu, uint32_t value) {
  const uint32_t id = 5;
  const void* pointer = &value;
  const ze_module_constants_t constants{1, &id, &pointer};
  return gpu.tryBuild(assemble(specialised()), {.pConstants = &constants}).module;
}

uint32_t resultOf(KernelGpu& gpu, ze_module_handle_t module) {
  const std::span result = gpu.zeros(1);
  gpu.run(gpu.kernel(module), {}, {result});
  return result[0];
}

Assembly countItems() {
  return {.parameters = {"p_i32"}, .body = "%old = OpAtomicIIncrement %i32 %a0 %c1 %c0"};
}

TEST(Module, SpecialisationConstantsSurviveInANativeBinary) {
  KernelGpu gpu("single");
  EXPECT_EQ(resultOf(gpu, gpu.build(assemble(specialised()))), 20U);
  ze_module_handle_t module = specialise(gpu, 21);
  EXPECT_EQ(resultOf(gpu, module), 42U);

  size_t size = 0;
  EXPECT_OK(zeModuleGetNativeBinary(module, &size, nullptr));
  Bytes binary(size);
  EXPECT_OK(zeModuleGetNativeBinary(module, &size, binary.data()));
  EXPECT_EQ(resultOf(gpu, gpu.tryBuild(binary, {.format = ZE_MODULE_FORMAT_NATIVE}).module), 42U);
  binary[size / 2] ^= 1;
  EXPECT_RESULT(gpu.tryBuild(binary, {.format = ZE_MODULE_FORMAT_NATIVE}).result, INVALID_NATIVE_BINARY);
  EXPECT_TRUE(contains(gpu.tryBuild(Bytes(99, 0x7F), {.format = ZE_MODULE_FORMAT_NATIVE}).log, "is not an ELF file"));
}

TEST(Module, SpecialisationConstantsDivideAsKernelsDo) {
  KernelGpu gpu("single");
  for (const std::string division : {"UDiv", "SDiv"}) {
    Assembly assembly = elementwise({"i32"}, "%result = OpCopyObject %i32 %quotient");
    assembly.declarations = "%quotient = OpSpecConstantOp %i32 " + division + " %c3 %c0";
    EXPECT_EQ(resultOf(gpu, gpu.build(assemble(assembly))), 3U) << division;
  }
}

TEST(Module, ReadsEitherByteOrder) {
  Bytes bytes = assemble(specialised());
  for (auto word = bytes.begin(); word != bytes.end(); word += 4)
    std::reverse(word, word + 4);
  KernelGpu gpu("single");
  EXPECT_EQ(resultOf(gpu, gpu.build(bytes)), 20U);
}

/// Exports the variable "counter", which starts at 3, and "next", which returns it and counts it up.
Bytes counterLibrary() {
  std::string text = textOf({.annotations = R"(OpDecorate %counter LinkageAttributes "counter" Export
                                               OpDecorate %next LinkageAttributes "next" Export)",
                             .declarations = R"(%counter = OpVariable %p_i32 CrossWorkgroup %c3
                                                %returns = OpTypeFunction %i32
                                                %next = OpFunction %i32 None %returns
                                                %start = OpLabel
                                                %old = OpAtomicIIncrement %i32 %counter %c1 %c0
                                                OpReturnValue %old
                                                OpFunctionEnd)"});
  return assemble(text.replace(text.find("\"test\""), 6, "\"own\""));
}

/// a0[0] = next() + *address, where address is a variable that points at counter.
Bytes counterUser(bool definesCounter = false) {
  Assembly assembly = elementwise({"i32"}, R"(%called = OpFunctionCall %i32 %next
                                              %pointer = OpLoad %p_i32 %address
                                              %now = OpLoad %i32 %pointer
                                              %result = OpIAdd %i32 %called %now)");
  assembly.annotations = R"(OpName %address "address"
                            OpDecorate %counter LinkageAttributes "counter" Import
                            OpDecorate %next LinkageAttributes "next" Import)";
  assembly.declarations = R"(%counter = OpVariable %p_i32 CrossWorkgroup
                             %pp = OpTypePointer CrossWorkgroup %p_i32
                             %address = OpVariable %pp CrossWorkgroup %counter
                             %returns = OpTypeFunction %i32
                             %next = OpFunction %i32 None %returns
                             OpFunctionEnd)";
  if (definesCounter) {
    assembly.annotations.replace(assembly.annotations.find("Import"), 6, "Export");
    assembly.declarations.insert(assembly.declarations.find('\n'), " %c3");
  }
  return assemble(assembly);
}

TEST(Module, LinksDynamicallyAndSharesVariables) {
  KernelGpu gpu("single");
  std::array modules{gpu.build(counterUser()), gpu.build(counterLibrary())};
  ze_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
  EXPECT_OK(zeModuleGetProperties(modules[0], &properties));
  EXPECT_EQ(properties.flags, ZE_MODULE_PROPERTY_FLAG_IMPORTS);
  ze_module_build_log_handle_t log = nullptr;
  EXPECT_RESULT(zeModuleDynamicLink(1, modules.data(), &log), MODULE_LINK_FAILURE);
  EXPECT_EQ(gpu.takeLog(log), "error: unresolved external symbol counter in module#1\n"
                              "error: unresolved external symbol next in module#1\n");
  ze_linkage_inspection_ext_desc_t inspect{.stype = ZE_STRUCTURE_TYPE_LINKAGE_INSPECTION_EXT_DESC, .flags = 7};
  EXPECT_OK(zeModuleInspectLinkageExt(&inspect, 2, modules.data(), &log));
  EXPECT_EQ(gpu.takeLog(log),
            "module#1 imports counter\nmodule#1 imports next\nmodule#2 exports counter\nmodule#2 exports next\n");

  EXPECT_OK(zeModuleDynamicLink(2, modules.data(), nullptr));
  EXPECT_EQ(resultOf(gpu, modules[0]), 3U + 4U);
  size_t size = 0;
  void* counter = nullptr;
  EXPECT_OK(zeModuleGetGlobalPointer(modules[1], "counter", &size, &counter));
  EXPECT_EQ(gpu.read(counter, size), std::string("\4\0\0\0", 4));
  EXPECT_EQ(gpu.text(), "");
  EXPECT_OK(zeModuleDestroy(modules[1]));
  EXPECT_EQ(gpu.bytesInUse(gpu.devices[0]), 8U);
}

TEST(Module, LinkingAgainKeepsWhatVariablesHold) {
  KernelGpu gpu("single");
  std::array modules{gpu.build(counterUser()), gpu.build(counterLibrary()), gpu.build(assemble(specialised()))};
  EXPECT_OK(zeModuleDynamicLink(2, modules.data(), nullptr));
  void* address = nullptr;
  EXPECT_OK(zeModuleGetGlobalPointer(modules[0], "address", nullptr, &address));
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, address, 'x', 8));
  EXPECT_OK(finish(list));
  EXPECT_OK(zeModuleDynamicLink(3, modules.data(), nullptr));
  EXPECT_EQ(gpu.read(address, 8), "xxxxxxxx");
}

TEST(Module, AKernelWithAnUnresolvedImportCannotBeCreated) {
  KernelGpu gpu("single");
  const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "test"};
  ze_kernel_handle_t kernel = nullptr;
  EXPECT_RESULT(zeKernelCreate(gpu.build(counterUser()), &desc, &kernel), INVALID_MODULE_UNLINKED);
  EXPECT_TRUE(contains(gpu.text(), "imports next"));
}

TEST(Module, AProgramIsLinkedAsItIsBuilt) {
  KernelGpu gpu("single");
  const Bytes user = counterUser(), library = counterLibrary();
  const size_t sizes[] = {user.size(), library.size()};
  const uint8_t* inputs[] = {user.data(), library.data()};
  const ze_module_program_exp_desc_t program{
      .stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC, .count = 2, .inputSizes = sizes, .pInputModules = inputs};
  ze_module_handle_t module = gpu.tryBuild({}, {.pNext = &program}).module;
  EXPECT_EQ(resultOf(gpu, module), 7U);
  EXPECT_EQ(resultOf(gpu, module), 9U);
  uint32_t count = 2;
  const char* names[2]{};
  EXPECT_OK(zeModuleGetKernelNames(module, &count, names));
  EXPECT_STREQ(names[1], "own");
}

TEST(Module, PartsThatDefineOneVariableShareIt) {
  KernelGpu gpu("single");
  const Bytes user = counterUser(true), library = counterLibrary();
  const size_t sizes[] = {user.size(), library.size()};
  const uint8_t* inputs[] = {user.data(), library.data()};
  const ze_module_program_exp_desc_t program{
      .stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC, .count = 2, .inputSizes = sizes, .pInputModules = inputs};
  EXPECT_EQ(resultOf(gpu, gpu.tryBuild({}, {.pNext = &program}).module), 7U);
}

TEST(Kernel, DescribesItselfAndHoldsToItsGroupSize) {
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel =
      gpu.kernel({.parameters = {"p_i32", "f32"},
                  .annotations = "OpExecutionMode %test LocalSize 4 2 1\nOpExecutionMode %test SubgroupSize 32"});
  ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  EXPECT_OK(zeKernelGetProperties(kernel, &properties));
  EXPECT_EQ((Words{properties.numKernelArgs, properties.requiredGroupSizeY, properties.maxSubgroupSize}),
            (Words{2, 2, 32}));
  std::array<char, 99> text{};
  char* buffer = text.data();
  uint32_t size = text.size();
  EXPECT_OK(zeKernelGetSourceAttributes(kernel, &size, &buffer));
  EXPECT_STREQ(buffer, "reqd_work_group_size(4,2,1) intel_reqd_sub_group_size(32)");
  EXPECT_OK(zeKernelSetGroupSize(kernel, 4, 2, 1));
  EXPECT_RESULT(zeKernelSetGroupSize(kernel, 8, 1, 1), INVALID_GROUP_SIZE_DIMENSION);
  EXPECT_RESULT(zeKernelSetArgumentValue(kernel, 2, 4, &size), INVALID_KERNEL_ARGUMENT_INDEX);
  EXPECT_RESULT(zeKernelSetArgumentValue(kernel, 0, 4, &size), INVALID_KERNEL_ARGUMENT_SIZE);
}

TEST(Kernel, AValueOfTheWrongSizeIsCutOrPaddedWithAWarning) {
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel = gpu.kernel({.parameters = {"p_i32", "i32"}, .body = "OpStore %a0 %a1"});
  const std::span result = gpu.zeros(1);
  gpu.run(kernel, {}, {result, uint64_t{0x1122334455667788}});
  EXPECT_EQ(result[0], 0x55667788U);
  gpu.run(kernel, {}, {result, uint8_t{0x99}});
  EXPECT_EQ(result[0], 0x99U);
  EXPECT_TRUE(contains(gpu.text(), "warning[suspicious]: argument 1 of kernel test has 4 bytes, but 8 are given"));
}

TEST(Kernel, SuggestedGroupSizesDivideTheLaunch) {
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel = gpu.kernel(Assembly{});
  for (const auto& [global, expected] : std::vector<std::pair<Words, Words>>{{{1 << 20, 1, 1}, {256, 1, 1}},
                                                                             {{1000, 7, 1}, {250, 1, 1}},
                                                                             {{1009, 6, 5}, {1, 6, 5}},
                                                                             {{8, 8, 8}, {8, 8, 4}}}) {
    Words size(3);
    EXPECT_OK(zeKernelSuggestGroupSize(kernel, global[0], global[1], global[2], size.data(), &size[1], &size[2]));
    EXPECT_EQ(size, expected);
  }
  EXPECT_RESULT(zeKernelSetGroupSize(kernel, 1024, 2, 1), INVALID_GROUP_SIZE_DIMENSION);
}

TEST(Kernel, GroupsEndAtTheModelsLimit) {
  KernelGpu gpu("devices: [{name: igpu, model: uhd-770}]");
  ze_kernel_handle_t kernel = gpu.kernel(specialised());
  EXPECT_OK(zeKernelSetGroupSize(kernel, 256, 2, 1));
  EXPECT_EQ(gpu.rules(), "");
  EXPECT_RESULT(zeKernelSetGroupSize(kernel, 32, 32, 1), INVALID_GROUP_SIZE_DIMENSION);
  EXPECT_TRUE(contains(gpu.text(), "a work-group on igpu has from 1 to 512 work-items"));
}

TEST(Launch, CopiesItsSettingsAtAppendAndHonoursTheOffset) {
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel = gpu.kernel(specialised());
  const std::span first = gpu.zeros(4), second = gpu.zeros(4);
  ze_command_list_handle_t list = gpu.regularList();
  EXPECT_OK(gpu.append(list, kernel, line(1, 1), {first}));
  EXPECT_OK(zeKernelSetGlobalOffsetExp(kernel, 2, 0, 0));
  EXPECT_OK(gpu.append(list, kernel, line(1, 2), {second}));
  EXPECT_OK(zeCommandListClose(list));
  ze_command_queue_handle_t queue = gpu.queue();
  EXPECT_OK(execute(queue, list));
  EXPECT_OK(zeCommandQueueSynchronize(queue, forever));
  EXPECT_EQ(valuesOf(first), (Words{20, 0, 0, 0}));
  EXPECT_EQ(valuesOf(second), (Words{0, 0, 20, 20}));
}

TEST(Launch, IndirectCountsAreReadWhenItRuns) {
  KernelGpu gpu("single");
  const std::span totals = gpu.zeros(3), launched = gpu.zeros(1);
  const std::span groups = gpu.zeros<ze_group_count_t>(3);
  std::vector<ze_kernel_handle_t> kernels;
  for (uint32_t& total : totals)
    gpu.set(kernels.emplace_back(gpu.kernel(countItems())), line(1, 2), {&total});
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(zeCommandListAppendLaunchKernelIndirect(list, kernels[0], &groups[2], nullptr, 0, nullptr));
  EXPECT_OK(zeCommandListAppendLaunchMultipleKernelsIndirect(list, 3, kernels.data(), launched.data(), groups.data(),
                                                             nullptr, 0, nullptr));
  const std::span later = gpu.array<ze_group_count_t>({{1, 1, 1}, {2, 3, 4}, {50, 1, 1}});
  std::ranges::copy(later, groups.begin());
  launched[0] = 2;
  EXPECT_OK(finish(list));
  EXPECT_EQ(valuesOf(totals), (Words{102, 48, 0}));
}

TEST(Launch, CooperativeGroupsMeetAtADeviceBarrier) {
  KernelGpu gpu("single");
  Assembly assembly = countItems();
  assembly.parameters.emplace_back("p_i32");
  assembly.body += R"(
    OpControlBarrier %c1 %c1 %c0
    %total = OpLoad %i32 %a0
    %own = OpPtrAccessChain %p_i32 %a1 %gid
    OpStore %own %total)";
  ze_kernel_handle_t kernel = gpu.kernel(assembly);
  EXPECT_OK(zeKernelSetGroupSize(kernel, 64, 1, 1));
  ze_group_count_t groups{0, 1, 1};
  EXPECT_OK(zeKernelSuggestMaxCooperativeGroupCount(kernel, &groups.groupCountX));
  const uint32_t items = groups.groupCountX * 64;
  const std::span seen = gpu.zeros(items);
  gpu.set(kernel, line(1, 64), {gpu.zeros(1), seen});
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(zeCommandListAppendLaunchCooperativeKernel(list, kernel, &groups, nullptr, 0, nullptr));
  EXPECT_OK(finish(list));
  EXPECT_EQ(std::ranges::count(seen, items), items);
  ++groups.groupCountX;
  EXPECT_RESULT(zeCommandListAppendLaunchCooperativeKernel(list, kernel, &groups, nullptr, 0, nullptr),
                INVALID_ARGUMENT);
}

TEST(Launch, NeedsAComputeQueueAndRoomForItsLocalMemory) {
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel =
      gpu.kernel({.parameters = {"p_local"}, .declarations = "%p_local = OpTypePointer Workgroup %i32"});
  EXPECT_OK(gpu.append(gpu.regularList(), kernel, {}, {LocalBytes{65536}}));
  EXPECT_RESULT(gpu.append(gpu.regularList(), kernel, {}, {LocalBytes{65537}}), OUT_OF_DEVICE_MEMORY);
  EXPECT_RESULT(gpu.append(gpu.regularList(0, 1), kernel, {}, {LocalBytes{4}}), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-argument, invalid-argument");
}

TEST(Launch, SpreadsOverThreadsAgainAfterAFork) {
  if (dlsym(RTLD_DEFAULT, "__tsan_init"))
    GTEST_SKIP() << "ThreadSanitizer allows no new threads after a fork";
  const auto count = [] {
    KernelGpu gpu("single");
    const std::span total = gpu.zeros(1);
    gpu.run(gpu.kernel(countItems()), line(4096, 256), {total});
    return total[0];
  };
  EXPECT_EQ(count(), 1U << 20);
  const pid_t child = fork();
  if (child == 0)
    _exit(count() == 1U << 20 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(KernelThreads, CompileAndLaunchOneKernelAtOnce) {
  KernelGpu gpu("laptop", {.grace = {}, .kernelRaces = true});
  ze_module_handle_t module = gpu.build(assemble(increment()));
  const std::span counter = gpu.zeros(1);
  constexpr uint32_t items = 1 << 16;
  {
    std::vector<std::jthread> threads;
    for (const uint32_t groupSize : {1U, 4U, 16U, 32U})
      threads.emplace_back(
          [&, groupSize] { gpu.run(gpu.kernel(module), line(items / groupSize, groupSize), {counter}); });
  }
  EXPECT_EQ(counter[0], 4 * items);
  EXPECT_EQ(gpu.text(), "");
}

TEST(KernelCache, KeepsSetsOfChecksApart) {
  const ScratchFolder cache;
  const auto entriesAfterRun = [&](bool kernelRaces) {
    KernelGpu gpu("single", {.grace = {}, .kernelRaces = kernelRaces, .kernelCacheDirectory = cache.path()});
    EXPECT_EQ(resultOf(gpu, specialise(gpu, 1)), 2U);
    return std::ranges::count_if(std::filesystem::directory_iterator(cache.path()),
                                 [](const std::filesystem::directory_entry& file) { return file.file_size() > 0; });
  };
  EXPECT_EQ(entriesAfterRun(false), 1);
  EXPECT_EQ(entriesAfterRun(true), 2);
  EXPECT_EQ(entriesAfterRun(false), 2);
}

TEST(KernelCache, IsUsedKeepsSpecialisationsApartAndSurvivesDamage) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(testing::TempDir()) / ("zesim-kernel-cache-" + std::to_string(getpid()));
  const auto run = [&](uint32_t value) {
    KernelGpu gpu("single", {.grace = {}, .kernelCacheDirectory = folder});
    return resultOf(gpu, specialise(gpu, value));
  };
  EXPECT_EQ(run(1), 2U);
  fs::path entry;
  for (const fs::path& file : fs::directory_iterator(folder))
    entry = fs::file_size(file) > 0 ? file : entry;
  const uintmax_t size = fs::file_size(entry);
  const fs::file_time_type earlier = fs::last_write_time(entry) - std::chrono::hours(1);
  fs::last_write_time(entry, earlier);
  EXPECT_EQ(run(1), 2U);
  EXPECT_EQ(fs::last_write_time(entry), earlier) << "it was compiled again";
  EXPECT_EQ(run(2), 4U);

  std::fstream(entry).seekp(static_cast<std::streamoff>(size / 2)) << "damage";
  EXPECT_EQ(run(1), 2U);
  fs::resize_file(entry, 20);
  EXPECT_EQ(run(1), 2U);
  EXPECT_EQ(fs::file_size(entry), size) << "it is repaired";
  fs::remove_all(folder);
  std::ofstream(folder) << "a file where the folder should be";
  EXPECT_EQ(run(3), 6U);
  fs::remove(folder);
}

} // namespace
} // namespace zesim::test
