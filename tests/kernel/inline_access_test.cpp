// Accesses that generated code checks by itself give right results, and still find one byte too many.

#include "mockdriver/api/vendor.h"
#include "tests/kernel/kernel_gpu.h"

#include <sys/mman.h>

#include <fmt/core.h>

#include <numeric>

namespace zesim::test {
namespace {

constexpr uint32_t items = 64;

class InlineAccess : public WithOpenClC {
protected:
  /// The body sees `in`, which counts up from 0, `out`, `id` and `n`. It runs as two work-groups.
  std::vector<uint32_t> run(const std::string& body, size_t inputs, uint32_t n) {
    KernelGpu gpu("single");
    const std::span in = gpu.zeros(inputs), out = gpu.zeros(items);
    std::iota(in.begin(), in.end(), 0U);
    const KernelGpu::Built built = gpu.tryBuildSource(
        "kernel void test(global uint* in, global uint* out, uint n) { size_t id = get_global_id(0);\n" + body + "}");
    EXPECT_OK(built.result) << built.log;
    gpu.run(gpu.kernel(built.module), line(2, items / 2), {in, out, n});
    findings = gpu.text();
    return valuesOf(out);
  }

  template <class Function>
  void expectResults(const std::string& body, size_t inputs, uint32_t n, Function expected) {
    std::vector<uint32_t> wanted;
    wanted.reserve(items);
    for (uint32_t id = 0; id < items; ++id)
      wanted.push_back(expected(id));
    EXPECT_EQ(run(body, inputs, n), wanted);
    EXPECT_EQ(findings, "");
  }

  void expectOverrun(const std::string& body, size_t inputs, uint32_t n, const std::string& access, uint32_t item) {
    run(body, inputs, n);
    EXPECT_TRUE(contains(findings, "error[out-of-bounds]"));
    EXPECT_TRUE(contains(findings, access));
    EXPECT_TRUE(contains(findings, fmt::format("global id ({}, 0, 0)", item)));
  }

  std::string findings;
};

TEST_F(InlineAccess, NeighbouringLoads) {
  const std::string body = "out[id] = in[id] + 2 * in[id + 1] + 4 * in[id + 2];";
  expectResults(body, items + 2, 0, [](uint32_t id) { return 7 * id + 10; });
  expectOverrun(body, items + 1, 0, "4 bytes at offset 260", items - 1);
}

TEST_F(InlineAccess, MembersOfAStructure) {
  const std::string body = "out[id] = in[3 * id] + in[3 * id + 2];";
  expectResults(body, size_t{3} * items, 0, [](uint32_t id) { return 6 * id + 2; });
  expectOverrun(body, size_t{3} * items - 1, 0, "4 bytes at offset 764", items - 1);
}

TEST_F(InlineAccess, IdleLanesNeitherReadNorWrite) {
  const std::string body = "if (id < n) out[id] = in[id] + in[id + 1];";
  expectResults(body, 38, 37, [](uint32_t id) { return id < 37 ? 2 * id + 1 : 0; });
  expectOverrun(body, 38, 38, "4 bytes at offset 152", 37);
}

TEST_F(InlineAccess, Gathers) {
  const std::string body = "out[id] = in[id == 41 ? n : id * id % 50];";
  expectResults(body, 50, 49, [](uint32_t id) { return id == 41 ? 49 : id * id % 50; });
  expectOverrun(body, 50, 50, "4 bytes at offset 200", 41);
}

TEST_F(InlineAccess, PrivateArrays) {
  const std::string body = "uint own[8]; for (uint i = 0; i < 8; ++i) own[in[i]] = id * i;"
                           "out[id] = own[id == 41 ? n : id % 8];";
  expectResults(body, 8, 7, [](uint32_t id) { return id * (id == 41 ? 7 : id % 8); });
  expectOverrun(body, 8, 8, "private", 41);
}

TEST_F(InlineAccess, AdditionsToLocalMemory) {
  const std::string body = "local uint bins[4]; bins[id % 4] = 0; barrier(CLK_LOCAL_MEM_FENCE);"
                           "atomic_add(&bins[id == 41 ? n : id % 4], 3); barrier(CLK_LOCAL_MEM_FENCE);"
                           "out[id] = bins[id % 4];";
  expectResults(body, 1, 1, [](uint32_t) { return 24U; });
  expectOverrun(body, 1, 4, "4 bytes at offset 16", 41);
}

TEST_F(InlineAccess, ALargeKernelGivesOneResultBeforeAndAfterItIsOptimised) {
  std::string steps;
  constexpr uint32_t stepCount = 700;
  for (uint32_t step = 0; step < stepCount; ++step)
    steps += fmt::format("x = x * 33 + (x >> 7) + {};", step);
  KernelGpu gpu("single");
  ze_kernel_handle_t kernel =
      gpu.kernel(gpu.tryBuildSource("kernel void test(global uint* out) { uint x = get_global_id(0) % 64;" + steps +
                                    "out[get_global_id(0)] = x; }")
                     .module);
  std::array<uint32_t, items> wanted{};
  std::iota(wanted.begin(), wanted.end(), 0U);
  for (uint32_t& x : wanted)
    for (uint32_t step = 0; step < stepCount; ++step)
      x = x * 33 + (x >> 7) + step;
  constexpr uint32_t groups = 30'000;
  const std::span out = gpu.zeros(size_t{groups} * items);
  gpu.run(kernel, line(groups, items), {out});
  for (size_t group = 0; group < groups; ++group)
    ASSERT_TRUE(std::ranges::equal(out.subspan(group * items, items), wanted)) << group;
}

TEST(ImportedMemory, KeepsThePermissionsOfItsPages) {
  constexpr size_t page = 4096;
  const auto import =
      reinterpret_cast<decltype(&zexDriverImportExternalPointer)>(entryPoint(Function::zexDriverImportExternalPointer));
  for (const int protection : {PROT_READ | PROT_WRITE, PROT_READ}) {
    KernelGpu gpu("single");
    auto* words = static_cast<uint32_t*>(mmap(nullptr, page, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    EXPECT_OK(import(gpu.drivers[0], words, page));
    gpu.run(gpu.kernel(increment()), {}, {words});
    EXPECT_EQ(*words, protection == PROT_READ ? 0U : 1U);
    EXPECT_EQ(gpu.rules().empty(), protection != PROT_READ) << gpu.text();
    munmap(words, page);
  }
}

} // namespace
} // namespace zesim::test
