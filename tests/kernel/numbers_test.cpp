// OpenCL.std and the conversions against references in wider arithmetic, with the specification's bounds.

#include "tests/kernel/kernel_gpu.h"

#include <fmt/core.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <numbers>
#include <random>
#include <xmmintrin.h>

namespace zesim::test {
namespace {

using Wide = long double;
constexpr uint32_t samples = 1024;
constexpr Wide pi = std::numbers::pi_v<Wide>;

template <class T>
constexpr bool isFloat = std::is_floating_point_v<T> || std::is_same_v<T, _Float16>;

template <class T>
std::string typeName() {
  return fmt::format("{}{}", isFloat<T> ? 'f' : 'i', 8 * sizeof(T));
}

template <class Result, class... Operands>
std::span<Result> evaluate(KernelGpu& gpu, const std::string& operation, const std::string& decoration,
                           std::span<Operands>... operands) {
  Assembly assembly = elementwise({typeName<Result>(), typeName<Operands>()...}, operation);
  assembly.annotations = decoration.empty() ? "" : "OpDecorate %result " + decoration;
  const std::span results = gpu.zeros<Result>(samples);
  gpu.run(gpu.kernel(assembly), line(samples / 64, 64), {results, operands...});
  return results;
}

template <class Result>
std::string openCl(const std::string& name, unsigned operands) {
  return fmt::format("%result = OpExtInst %{} %cl {} {}", typeName<Result>(), name,
                     std::string("%x0 %x1 %x2", operands * 4 - 1));
}

/// Every pair of the special values, then numbers of modest size, then any bits at all.
template <class T>
std::span<T> numbers(KernelGpu& gpu, unsigned which) {
  const std::array<double, 12> special{0.0, -0.0, 1, -1, 0.5, -2.5, 3, -4, 100, INFINITY, -INFINITY, NAN};
  const std::array<int64_t, 12> edges{0, 1, -1, 2, 7, -8, 127, -128, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  std::mt19937_64 random(which);
  const std::span values = gpu.zeros<T>(samples);
  for (size_t index = 0; index < samples; ++index) {
    const uint64_t bits = random();
    const size_t pick = (which == 0 ? index : index / 12 + which) % 12;
    const double modest =
        std::ldexp(static_cast<double>(static_cast<int64_t>(bits)), -64 + static_cast<int>(index % 7));
    if (index < 144)
      values[index] = isFloat<T> ? static_cast<T>(special[pick]) : static_cast<T>(edges[pick]);
    else if (index < 700) // an unsigned type cannot take a negative double, but wraps a negative integer
      values[index] = isFloat<T> ? static_cast<T>(modest) : static_cast<T>(static_cast<int64_t>(modest));
    else
      std::memcpy(&values[index], &bits, sizeof(T));
    if constexpr (isFloat<T>)
      values[index] =
          std::isnan(static_cast<double>(values[index])) ? static_cast<T>(NAN) : values[index]; // a quiet one
  }
  return values;
}

template <class T>
bool isWithin(T result, Wide exact, double ulps) {
  constexpr int digits = sizeof(T) == 2 ? 11 : (sizeof(T) == 4 ? 24 : 53);
  constexpr int lowestExponent = sizeof(T) == 2 ? -14 : (sizeof(T) == 4 ? -126 : -1022);
  const Wide got = result;
  if (std::isnan(exact) || std::isnan(got))
    return std::isnan(exact) && std::isnan(got);
  if (got == static_cast<Wide>(static_cast<T>(exact)))
    return true;
  return std::isfinite(exact) &&
         std::fabs(got - exact) <= ulps * std::ldexp(1.0L, std::max(std::ilogb(exact), lowestExponent) - digits + 1);
}

/// sin(pi x), by taking out the nearest whole number.
Wide sinPi(Wide x) {
  return std::sin(pi * (x - std::rint(x))) * (std::fmod(std::rint(x), 2) == 0 ? 1 : -1);
}
Wide cosPi(Wide x) {
  return sinPi(0.5L - std::fabs(std::remainder(x, 2)));
}

struct FloatCase {
  const char* name;
  unsigned operands;
  double ulps;
  Wide (*exact)(Wide x, Wide y, Wide z);
};

#define CASE(name, operands, ulps, expression)                                                                         \
  {#name, operands, ulps, [](Wide x, [[maybe_unused]] Wide y, [[maybe_unused]] Wide z) -> Wide { return expression; }}
#define UNARY(name, ulps) CASE(name, 1, ulps, name##l(x))
#define BINARY(name, ulps) CASE(name, 2, ulps, name##l(x, y))

// clang-format off
const FloatCase floatCases[] = {
    UNARY(acos, 4), UNARY(acosh, 4), UNARY(asin, 4), UNARY(asinh, 4), UNARY(atan, 5), UNARY(atanh, 5), UNARY(cbrt, 2),
    UNARY(ceil, 0), UNARY(cos, 4), UNARY(cosh, 4), UNARY(erf, 16), UNARY(erfc, 16), UNARY(exp, 3), UNARY(exp2, 3),
    UNARY(exp10, 3), UNARY(expm1, 3), UNARY(fabs, 0), UNARY(floor, 0), UNARY(log, 3), UNARY(log2, 3), UNARY(log10, 3),
    UNARY(log1p, 2), UNARY(logb, 0), UNARY(rint, 0), UNARY(round, 0), UNARY(sin, 4), UNARY(sinh, 4), UNARY(sqrt, 0.501),
    UNARY(tan, 5), UNARY(tanh, 5), UNARY(tgamma, 16), UNARY(lgamma, 16), UNARY(trunc, 0),
    BINARY(atan2, 6), BINARY(copysign, 0), BINARY(fdim, 0.501), BINARY(fmax, 0), BINARY(fmin, 0), BINARY(fmod, 0),
    BINARY(hypot, 4), BINARY(pow, 16), BINARY(remainder, 0),
    CASE(acospi, 1, 5, acosl(x) / pi), CASE(asinpi, 1, 5, asinl(x) / pi), CASE(atanpi, 1, 5, atanl(x) / pi),
    CASE(atan2pi, 2, 6, atan2l(x, y) / pi), CASE(sinpi, 1, 4, sinPi(x)), CASE(cospi, 1, 4, cosPi(x)),
    CASE(tanpi, 1, 6, cosPi(x) == 0 ? sinPi(x) * INFINITY : sinPi(x) / cosPi(x)),
    CASE(rsqrt, 1, 2, 1 / sqrtl(x)), CASE(fma, 3, 0.501, fmal(x, y, z)),
    CASE(maxmag, 2, 0, fabsl(x) > fabsl(y) ? x : (fabsl(y) > fabsl(x) ? y : fmaxl(x, y))),
    CASE(minmag, 2, 0, fabsl(x) < fabsl(y) ? x : (fabsl(y) < fabsl(x) ? y : fminl(x, y))),
    CASE(powr, 2, 16, expl(y * logl(x))),
    CASE(degrees, 1, 2, x * 180 / pi), CASE(radians, 1, 2, x * pi / 180), CASE(step, 2, 0, y < x ? 0 : 1),
    CASE(sign, 1, 0, x > 0 ? 1 : (x < 0 ? -1 : 0)), CASE(fclamp, 3, 0, fminl(fmaxl(x, y), z)),
    CASE(half_exp, 1, 8192, expl(x)), CASE(half_log, 1, 8192, logl(x)), CASE(half_recip, 1, 8192, 1 / x),
    CASE(half_divide, 2, 8192, x / y), CASE(native_sin, 1, 8192, sinl(x)), CASE(native_rsqrt, 1, 8192, 1 / sqrtl(x)),
};
// clang-format on

template <class T>
class Floats : public testing::Test {};
// Wrapped, since g++ 12 has no type information for _Float16 itself.
using FloatTypes = testing::Types<std::type_identity<_Float16>, std::type_identity<float>, std::type_identity<double>>;
TYPED_TEST_SUITE(Floats, FloatTypes, );

TYPED_TEST(Floats, MathIsWithinItsBounds) {
  using T = typename TypeParam::type;
  KernelGpu gpu("max1100x4");
  const std::span x = numbers<T>(gpu, 0), y = numbers<T>(gpu, 1), z = numbers<T>(gpu, 2);
  for (const FloatCase& function : floatCases) {
    const std::span results = evaluate<T>(gpu, openCl<T>(function.name, function.operands), "", x, y, z);
    for (size_t i = 0; i < samples; ++i) {
      const Wide exact = function.exact(x[i], y[i], z[i]);
      // No bound for halves is below 1 ulp, except where the result is exact or correctly rounded.
      const double ulps = sizeof(T) == 2 && function.ulps < 8192 ? std::min(function.ulps, 1.0) : function.ulps;
      if (!isWithin(results[i], exact, ulps)) {
        ADD_FAILURE() << function.name << "(" << Wide{x[i]} << ", " << Wide{y[i]} << ") is " << Wide{results[i]}
                      << ", not " << exact;
        break;
      }
    }
  }
}

TYPED_TEST(Floats, FunctionsWithIntegersAndSecondResults) {
  using T = typename TypeParam::type;
  KernelGpu gpu("max1100x4");
  const std::span x = numbers<T>(gpu, 0), y = numbers<T>(gpu, 1);
  const std::span n = gpu.zeros<int>(samples), integers = gpu.zeros<int>(samples);
  const std::span parts = gpu.zeros<T>(samples);
  for (size_t i = 0; i < samples; ++i)
    n[i] = static_cast<int>(i % 13) - 6;
  const auto check = [&](const char* name, std::span<T> results, double ulps, const auto& exact) {
    for (size_t i = 0; i < samples; ++i)
      ASSERT_TRUE(isWithin(results[i], exact(Wide{x[i]}, i), ulps))
          << name << " of " << Wide{x[i]} << " is " << Wide{results[i]};
  };
  const auto storing = [&](const char* name, auto second) {
    return evaluate<T>(gpu, fmt::format("%result = OpExtInst %{} %cl {} %e3", typeName<T>(), name), "", x, y, second);
  };
  check("ldexp", evaluate<T>(gpu, openCl<T>("ldexp", 2), "", x, n), 0,
        [&](Wide v, size_t i) { return std::ldexp(v, n[i]); });
  check("pown", evaluate<T>(gpu, openCl<T>("pown", 2), "", x, n), 16,
        [&](Wide v, size_t i) { return std::pow(v, n[i]); });
  std::fill(n.begin(), n.end(), 3);
  check("rootn", evaluate<T>(gpu, openCl<T>("rootn", 2), "", x, n), 16, [](Wide v, size_t) { return std::cbrt(v); });
  check("sincos", storing("sincos %x0", parts), 4, [](Wide v, size_t) { return std::sin(v); });
  check("its cosine", parts, 4, [](Wide v, size_t) { return std::cos(v); });
  check("modf", storing("modf %x0", parts), 0, [](Wide v, size_t) { return std::modf(v, &v); });
  check("its whole part", parts, 0, [](Wide v, size_t) { return std::trunc(v); });
  const std::span fractions = storing("fract %x0", parts);
  check("fract", fractions, 2, [](Wide v, size_t) { return std::isinf(v) ? 0 : v - std::floor(v); });
  EXPECT_TRUE(std::none_of(fractions.begin(), fractions.end(), [](T fraction) { return fraction >= 1; }));
  check("frexp", storing("frexp %x0", integers), 0, [&](Wide v, size_t i) { return std::ldexp(v, -integers[i]); });

  const std::span exponents = evaluate<int>(gpu, openCl<int>("ilogb", 1), "", x);
  const std::span next = evaluate<T>(gpu, openCl<T>("nextafter", 2), "", x, y);
  const std::span remainders = storing("remquo %x0 %x1", n);
  for (size_t i = 144; i < 700; ++i) {
    ASSERT_EQ(exponents[i], std::ilogb(Wide{x[i]}));
    ASSERT_EQ(integers[i], exponents[i] + 1);
    ASSERT_EQ(n[i], std::llround((Wide{x[i]} - Wide{remainders[i]}) / Wide{y[i]}) % 128);
    ASSERT_TRUE(isWithin(next[i], x[i], 1) && (next[i] > x[i]) == (y[i] > x[i]) && (next[i] < x[i]) == (y[i] < x[i]));
  }
}

template <class T>
class Integers : public testing::Test {};
using IntegerTypes = testing::Types<int8_t, uint8_t, int16_t, int32_t, uint32_t, int64_t, uint64_t>;
TYPED_TEST_SUITE(Integers, IntegerTypes, );

TYPED_TEST(Integers, FunctionsAreExact) {
  using T = TypeParam;
  using Big = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
  using Bits = std::make_unsigned_t<T>;
  constexpr int bits = 8 * sizeof(T);
  KernelGpu gpu("single");
  const std::span x = numbers<T>(gpu, 0), y = numbers<T>(gpu, 1), z = numbers<T>(gpu, 2);
  const auto check = [&](const std::string& operation, const std::function<Big(Big, Big, Big)>& exact) {
    const std::span results = evaluate<T>(gpu, operation, "", x, y, z);
    for (size_t i = 0; i < samples; ++i)
      ASSERT_EQ(+results[i], +static_cast<T>(exact(x[i], y[i], z[i])))
          << operation << " of " << +x[i] << ", " << +y[i] << ", " << +z[i];
  };
  const auto own = [](const char* name, unsigned operands) {
    return openCl<T>((std::is_signed_v<T> ? "s_" : "u_") + std::string(name), operands);
  };
  const auto core = [](const char* ifSigned, const char* ifUnsigned) {
    return fmt::format("%result = Op{} %{} %x0 %x1", std::is_signed_v<T> ? ifSigned : ifUnsigned, typeName<T>());
  };
  const auto saturate = [](Big value) {
    return std::clamp<Big>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  };
  check(own("abs", 1), [](Big a, Big, Big) { return a > 0 ? a : -a; });
  check(own("abs_diff", 2), [](Big a, Big b, Big) { return a > b ? a - b : b - a; });
  check(own("add_sat", 2), [&](Big a, Big b, Big) { return saturate(a + b); });
  check(own("sub_sat", 2), [&](Big a, Big b, Big) { return std::is_unsigned_v<T> && b > a ? 0 : saturate(a - b); });
  check(own("hadd", 2), [](Big a, Big b, Big) { return (a + b) >> 1; });
  check(own("rhadd", 2), [](Big a, Big b, Big) { return (a + b + 1) >> 1; });
  check(own("clamp", 3), [](Big a, Big b, Big c) { return std::min(std::max(a, b), c); });
  check(own("mul_hi", 2), [](Big a, Big b, Big) { return a * b >> bits; });
  check(own("mad_hi", 3), [](Big a, Big b, Big c) { return (a * b >> bits) + c; });
  check(own("mad_sat", 3), [&](Big a, Big b, Big c) { return saturate(a * b + c); });
  check(openCl<T>("clz", 1), [](Big a, Big, Big) { return std::countl_zero(static_cast<Bits>(a)); });
  check(openCl<T>("ctz", 1), [](Big a, Big, Big) { return std::countr_zero(static_cast<Bits>(a)); });
  check(openCl<T>("popcount", 1), [](Big a, Big, Big) { return std::popcount(static_cast<Bits>(a)); });
  check(openCl<T>("rotate", 2),
        [](Big a, Big b, Big) { return std::rotl(static_cast<Bits>(a), static_cast<int>(b & (bits - 1))); });
  check(openCl<T>("bitselect", 3), [](Big a, Big b, Big c) { return (a & ~c) | (b & c); });
  check(openCl<T>("select", 3), [](Big a, Big b, Big c) { return c != 0 ? b : a; });
  // The operands include divisions by zero and of the smallest number by -1, which must not trap.
  check(core("SDiv", "UDiv"), [](Big a, Big b, Big) { return b == 0 ? a : a / b; });
  check(core("SRem", "UMod"), [](Big a, Big b, Big) { return b == 0 ? 0 : a % b; });
  check(core("SMod", "UMod"), [](Big a, Big b, Big) { return b == 0 ? 0 : (a % b + b) % b; });
  check(core("ShiftRightArithmetic", "ShiftRightLogical"), [](Big a, Big b, Big) { return a >> (b & (bits - 1)); });
}

template <class To, class From>
void checkRounding(KernelGpu& gpu, const char* opcode) {
  const std::span x = numbers<From>(gpu, 0);
  for (const auto& [name, mode] :
       {std::pair{"RTE", FE_TONEAREST}, {"RTZ", FE_TOWARDZERO}, {"RTP", FE_UPWARD}, {"RTN", FE_DOWNWARD}}) {
    const std::string saturated = isFloat<To> ? "" : "\nOpDecorate %result SaturatedConversion";
    const std::span results = evaluate<To>(gpu, fmt::format("%result = Op{} %{} %x0", opcode, typeName<To>()),
                                           fmt::format("FPRoundingMode {}{}", name, saturated), x);
    for (size_t i = 0; i < samples; ++i) {
      const volatile Wide exact = x[i];
      volatile To expected{};
      std::fesetround(mode);
      if constexpr (isFloat<To>)
        expected = static_cast<To>(exact);
      else if (!std::isnan(exact))
        expected = static_cast<To>(
            std::clamp<Wide>(std::rint(exact), std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
      std::fesetround(FE_TONEAREST);
      ASSERT_TRUE(results[i] == expected || std::isnan(static_cast<Wide>(results[i]) * static_cast<Wide>(expected)))
          << opcode << " " << name << " of " << Wide{exact} << " is " << static_cast<Wide>(results[i]);
    }
  }
}

TEST(Conversions, RoundAndSaturateAsDecorated) {
  KernelGpu gpu("max1100x4");
  checkRounding<float, double>(gpu, "FConvert");
  checkRounding<_Float16, float>(gpu, "FConvert");
  checkRounding<_Float16, double>(gpu, "FConvert");
  checkRounding<float, int32_t>(gpu, "ConvertSToF");
  checkRounding<_Float16, int32_t>(gpu, "ConvertSToF");
  checkRounding<float, uint64_t>(gpu, "ConvertUToF");
  checkRounding<double, int64_t>(gpu, "ConvertSToF");
  checkRounding<int8_t, float>(gpu, "ConvertFToS");
  checkRounding<int32_t, _Float16>(gpu, "ConvertFToS");
  checkRounding<uint32_t, float>(gpu, "ConvertFToU");
  checkRounding<int64_t, double>(gpu, "ConvertFToS");
}

TEST(Conversions, Bfloat16RoundsToNearestEven) {
  KernelGpu gpu("single");
  const std::span bits = gpu.zeros<uint32_t>(samples);
  const std::vector<uint32_t> inputs{0x3F808000, 0x3F818000, 0x3F808001, 0x7F7FFFFF, 0x7F800001, 0x80000000};
  std::copy(inputs.begin(), inputs.end(), bits.begin());
  // The assembler does not know OpConvertFToBF16INTEL, so it is written as words.
  const std::span results =
      evaluate<uint16_t>(gpu, "%f = OpBitcast %f32 %x0\nOpNop\n!0x000417E4 %i16 %result %f", "", bits);
  EXPECT_EQ(valuesOf(results.first(6)), (std::vector<uint16_t>{0x3F80, 0x3F82, 0x3F81, 0x7F80, 0x7FC0, 0x8000}));
}

TEST(Subnormals, AreKeptWhenTheHostFlushesThem) {
  KernelGpu gpu("single");
  const std::span x = gpu.array(std::vector<float>(samples, 0x1p-140F));
  const unsigned saved = _mm_getcsr(), flushing = saved | 0x8040;
  _mm_setcsr(flushing);
  const std::span results = evaluate<float>(gpu, "%result = OpFAdd %f32 %x0 %x0", "", x);
  const unsigned after = _mm_getcsr();
  _mm_setcsr(saved);
  EXPECT_EQ(results[0], 0x1p-139F);
  EXPECT_EQ(after & 0x8040, 0x8040U);
}

} // namespace
} // namespace zesim::test
