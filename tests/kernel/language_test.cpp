// The kernels of opencl/language.cl, as an optimising and a debugging compiler leave them.

#include "tests/kernel/kernel_gpu.h"

#include <algorithm>
#include <numeric>

namespace zesim::test {
namespace {

using Words = std::vector<uint32_t>;

class OpenClC : public testing::TestWithParam<const char*> {
protected:
  void SetUp() override {
    const Bytes bytes = openClModule("language", GetParam());
    if (bytes.empty())
      GTEST_SKIP() << "OpenCL C needs clang-19, and llvm-spirv-19 or DPC++";
    module_ = gpu.build(bytes);
  }
  void TearDown() override { EXPECT_EQ(gpu.text(), ""); }

  /// The kernel's first argument is the array of results.
  template <class T = uint32_t>
  std::vector<T> run(const std::string& name, const Grid& grid, std::vector<T> results,
                     std::vector<Argument> others = {}) {
    const std::span memory = gpu.array(results);
    others.insert(others.begin(), memory);
    gpu.run(kernel(name), grid, others);
    return valuesOf(memory);
  }
  ze_kernel_handle_t kernel(const std::string& name) { return gpu.kernel(module_, name.c_str()); }

  KernelGpu gpu{"laptop"};

private:
  ze_module_handle_t module_ = nullptr;
};
INSTANTIATE_TEST_SUITE_P(Builds, OpenClC, testing::Values("optimised", "debug"),
                         [](const auto& info) { return info.param; });

TEST_P(OpenClC, IdsInThreeDimensions) {
  for (const uint32_t width : {1U, 5U, 21U}) {
    Words expected;
    for (uint32_t z = 0; z < 8; ++z)
      for (uint32_t y = 0; y < 9; ++y)
        for (uint32_t x = 0; x < 2 * width; ++x)
          expected.push_back(x + 100 * y + 10000 * z + 1000000 * ((z % 2 * 3 + y % 3) * width + x % width + 3));
    EXPECT_EQ(run("ids", {{2, 3, 4}, {width, 3, 2}}, Words(expected.size())), expected);
  }
}

TEST_P(OpenClC, BarriersInALoop) {
  for (const uint32_t size : {2U, 8U, 256U}) {
    const uint32_t first = size * (size - 1) / 2;
    EXPECT_EQ(run("tree_sum", line(2, size), Words(2), {LocalBytes{4 * size}}), (Words{first, first + size * size}));
  }
}

TEST_P(OpenClC, PrivateArraysLastAcrossBarriers) {
  const Words results = run("private_array", line(1, 40), Words(40));
  for (uint32_t id = 0; id < 40; ++id)
    EXPECT_EQ(results[id], id + ((id + 1) % 8) * ((id + 1) % 8));
}

TEST_P(OpenClC, WorkGroupFunctions) {
  Words expected;
  for (int id = 0; id < 60; ++id)
    expected.insert(expected.end(), {59 * 60 / 2, 1, 41, 1});
  EXPECT_EQ(run("work_group", {{1, 1, 1}, {20, 3, 1}}, Words(240)), expected);
}

TEST_P(OpenClC, SubGroupsOfEachSizeDivergentAndPartial) {
  constexpr uint32_t items = 76;
  for (const uint32_t size : {8U, 16U, 32U}) {
    Words expected;
    for (uint32_t id = 0; id < items; ++id) {
      const uint32_t lane = id % size, first = id - lane, present = std::min(size, items - first);
      const auto thirds = static_cast<uint32_t>(0x49249249 & ((uint64_t{1} << present) - 1));
      const uint32_t turns = std::array{4U, 7U, 9U, 10U}[lane % 4] * present / 4;
      expected.insert(expected.end(), {id / size * 100 + present, lane + 1, first + 1,
                                       lane % 3 == 0 ? thirds : first + 1, id / size == 1 ? id ^ 1 : 0, turns});
    }
    const std::string name = "sub_group_" + std::to_string(size);
    EXPECT_EQ(run(name, line(1, items), Words(6 * items)), expected) << name;
    EXPECT_EQ(run(name, {{1, 1, 1}, {19, 2, 2}}, Words(6 * items)), expected) << name << " across rows";
  }
}

TEST_P(OpenClC, AtomicsAndALock) {
  EXPECT_EQ(run("atomics", line(50, 20), Words(5)), (Words{1000, 999, 6, 0, 1000}));
}

TEST_P(OpenClC, StructuresByValueAreEachWorkItemsOwn) {
  struct Particle {
    char tag = 1;
    alignas(16) std::array<float, 4> position{1, 2, 3};
    std::array<int16_t, 3> weights{1000, 2000, 3000};
  };
  const std::span copies = gpu.zeros<Particle>(4);
  EXPECT_EQ(run("structures", line(1, 4), std::vector<float>(4), {Particle{}, copies}),
            (std::vector<float>{1324, 1322, 1322, 1329}));
  EXPECT_EQ(copies[2].weights, (std::array<int16_t, 3>{1000, 2000, 3005}));
}

TEST_P(OpenClC, VectorsAndGeometry) {
  const std::vector<float> expected{4, 3, 12, 11, 2, -1, 0, 5, 3, 4, 1 + 0x1p-10F, 65535, 12.5};
  const std::vector results =
      run("vectors", {}, std::vector<float>(13), {gpu.array<float>({1, 2, 3, 4}), gpu.zeros<uint16_t>(4)});
  for (size_t index = 0; index < expected.size(); ++index)
    EXPECT_FLOAT_EQ(results[index], expected[index]) << index;
}

TEST_P(OpenClC, GenericPointersAndAsynchronousCopies) {
  Words data(24);
  std::iota(data.begin(), data.end(), 0);
  data = run("spaces", line(1, 8), data);
  EXPECT_EQ(Words(data.begin(), data.begin() + 8), (Words{81, 102, 124, 141, 162, 184, 201, 222}));
}

TEST_P(OpenClC, Printf) {
  testing::internal::CaptureStdout();
  gpu.run(kernel("print"), line(2, 1), {});
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "0|0   |0xff| 1.50|text|a|0,9|-5000000000|%\n-1|1   |0xff| 1.50|text|b|1,9|-5000000000|%\n");
}

} // namespace
} // namespace zesim::test
