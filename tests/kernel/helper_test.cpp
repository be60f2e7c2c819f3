// The functions that the SPIR-V translator writes in place of LLVM's intrinsics, in every width and vector form.

#include "tests/kernel/kernel_gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace zesim::test {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

/// Takes three numbers of so many bits, and gives the result, or for an overflow the flag.
using Reference = std::function<uint64_t(uint64_t a, uint64_t b, uint64_t c, unsigned bits)>;

Wide asSigned(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

Reference overflows(const auto& operation, bool isSigned) {
  return [=](uint64_t a, uint64_t b, uint64_t, unsigned bits) {
    if (!isSigned)
      return operation(UnsignedWide{a}, UnsignedWide{b}) >> bits != 0;
    const Wide exact = operation(asSigned(a, bits), asSigned(b, bits));
    return exact != asSigned(static_cast<uint64_t>(exact), bits);
  };
}

/// Reverses the order of the parts of that size.
Reference reversal(unsigned size) {
  return [=](uint64_t a, uint64_t, uint64_t, unsigned bits) {
    uint64_t reversed = 0;
    for (unsigned done = 0; done < bits; done += size)
      reversed = reversed << size | (a >> done & ((1U << size) - 1));
    return reversed;
  };
}

struct Helper {
  const char* kernel;
  Reference reference;
  unsigned leastBits = 8;
};

const Helper helpers[] = {
    {"fshl", [](uint64_t a, uint64_t b, uint64_t c,
                unsigned bits) { return static_cast<uint64_t>((UnsignedWide{a} << bits | b) << c % bits >> bits); }},
    {"fshr", [](uint64_t a, uint64_t b, uint64_t c,
                unsigned bits) { return static_cast<uint64_t>((UnsignedWide{a} << bits | b) >> c % bits); }},
    {"bswap", reversal(8), 16},
    {"bitreverse", reversal(1)},
    {"uadd", overflows(std::plus(), false)},
    {"sadd", overflows(std::plus(), true)},
    {"usub", overflows(std::minus(), false)},
    {"ssub", overflows(std::minus(), true)},
    {"umul", overflows(std::multiplies(), false)},
    {"smul", overflows(std::multiplies(), true)},
};

template <class T>
void expectRight(KernelGpu& gpu, ze_module_handle_t module, const Helper& helper) {
  constexpr unsigned bits = 8 * sizeof(T);
  constexpr T top = T{1} << (bits - 1), half = T{1} << bits / 2;
  constexpr T edges[] = {0,       1, 3, bits - 1, bits, half - 1, half, top - 1, top, top + 1, T(0x123456789ABCDEF0),
                         T(~0ULL)};
  if (bits < helper.leastBits)
    return;
  std::array<std::vector<T>, 3> operands;
  std::vector<T> expected;
  for (const T a : edges) {
    for (const T b : edges) {
      for (const T c : edges) {
        operands[0].push_back(a);
        operands[1].push_back(b);
        operands[2].push_back(c);
        expected.push_back(static_cast<T>(helper.reference(a, b, c, bits)));
      }
    }
  }
  for (const uint32_t components : {1U, 3U, 4U}) {
    const std::string name = fmt::format("{}_{}_{}", helper.kernel, bits, components);
    const std::span results = gpu.zeros<T>(expected.size());
    gpu.run(gpu.kernel(module, name.c_str()), line(static_cast<uint32_t>(expected.size()) / components, 1),
            {results, gpu.array(operands[0]), gpu.array(operands[1]), gpu.array(operands[2])});
    EXPECT_TRUE(std::ranges::equal(results, expected)) << name;
  }
}

TEST(TranslatorHelpers, GiveWhatTheirIntrinsicsGive) {
  const Bytes bytes = openClModule("helpers", "llvm");
  if (bytes.empty())
    GTEST_SKIP() << "this needs clang-19, and llvm-spirv-19 or DPC++";
  KernelGpu gpu("single");
  ze_module_handle_t module = gpu.build(bytes);
  for (const Helper& helper : helpers) {
    expectRight<uint8_t>(gpu, module, helper);
    expectRight<uint16_t>(gpu, module, helper);
    expectRight<uint32_t>(gpu, module, helper);
    expectRight<uint64_t>(gpu, module, helper);
  }
  EXPECT_EQ(gpu.text(), "");
}

/// Calls a function of that name with %x0 three times. Its body gives 3.
Assembly calling(const std::string& name) {
  Assembly assembly = elementwise({"i32", "i32"}, "%result = OpFunctionCall %i32 %helper %x0 %x0 %x0");
  assembly.annotations = fmt::format("OpName %helper \"{}\"", name);
  assembly.declarations = R"(%ternary = OpTypeFunction %i32 %i32 %i32 %i32
    %helper = OpFunction %i32 None %ternary
    %p0 = OpFunctionParameter %i32
    %p1 = OpFunctionParameter %i32
    %p2 = OpFunctionParameter %i32
    %start = OpLabel
    OpReturnValue %c3
    OpFunctionEnd)";
  return assembly;
}

TEST(TranslatorHelpers, AreKnownByNameAndRefusedIfNotSimulated) {
  KernelGpu gpu("single");
  const std::span word = gpu.zeros(1);
  for (const auto& [name, result] : {std::pair{"spirv.llvm_fshl_i32", 64U}, {"llvm_fshl_i32", 3U}}) {
    word[0] = 4;
    gpu.run(gpu.kernel(calling(name)), {}, {word, word});
    EXPECT_EQ(word[0], result) << name;
  }
  EXPECT_EQ(gpu.text(), "");
  EXPECT_RESULT(gpu.tryBuild(assemble(calling("spirv.llvm_unheard_of_i32"))).result, MODULE_BUILD_FAILURE);
  EXPECT_EQ(gpu.rules(), "kernel-unsupported");
}

} // namespace
} // namespace zesim::test
