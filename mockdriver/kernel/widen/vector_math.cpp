#include "mockdriver/kernel/widen/vector_math.h"

#include <fmt/core.h>
#include <spirv/unified1/OpenCL.std.h>

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include <algorithm>

namespace zesim::kernel {
namespace {

using namespace OpenCLLIB;

struct Row {
  uint32_t instruction;
  const char* name; ///< after a v for each operand
};

/// Those whose errors the library keeps within OpenCL's bounds.
constexpr Row rows[] = {{Acos, "v_acos"}, {Asin, "v_asin"}, {Atan, "v_atan"}, {Atan2, "vv_atan2"}, {Cos, "v_cos"},
                        {Cosh, "v_cosh"}, {Erf, "v_erf"},   {Erfc, "v_erfc"}, {Exp, "v_exp"},      {Exp2, "v_exp2"},
                        {Log, "v_log"},   {Log2, "v_log2"}, {Pow, "vv_pow"},  {Sin, "v_sin"},      {Sinh, "v_sinh"},
                        {Tan, "v_tan"},   {Tanh, "v_tanh"}};

} // namespace

void* addressOfVectorFunction(const char* symbol) {
  static void* const library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? dlsym(library, symbol) : nullptr;
}

std::optional<VectorFunction> findVectorFunction(uint32_t instruction, unsigned bits) {
  if (instruction == Log) // the library's logf errs by nearly 4 ulps, and OpenCL allows 3
    bits = 64;
  const Row* row = std::ranges::find(rows, instruction, &Row::instruction);
  if (row == std::end(rows))
    return std::nullopt;
  // The letters are those of x86-64's ABI for vector functions.
  const auto [isa, vectorBits] = __builtin_cpu_supports("avx512dq") ? std::pair{'e', 512U}
                                 : __builtin_cpu_supports("avx2")   ? std::pair{'d', 256U}
                                                                    : std::pair{'b', 128U};
  const VectorFunction function{fmt::format("_ZGV{}N{}{}{}", isa, vectorBits / bits, row->name, bits == 32 ? "f" : ""),
                                vectorBits / bits, bits};
  return addressOfVectorFunction(function.symbol.c_str()) != nullptr ? std::optional(function) : std::nullopt;
}

std::string vectorLibraryDescription() {
  return gnu_get_libc_version();
}

} // namespace zesim::kernel
