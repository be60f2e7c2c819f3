// The functions of OpenCL.std that are not worth generating inline. The C library's float and double functions are
// within OpenCL's bounds, but for those that are computed in long double here.

#include "mockdriver/kernel/run/numbers.h"

#include <spirv/unified1/OpenCL.std.h>

#include <climits>
#include <cmath>
#include <numbers>

namespace zesim::kernel {
namespace {

using namespace OpenCLLIB;
using Wide = long double;

constexpr Wide pi = std::numbers::pi_v<Wide>;

/// The reductions are exact, so zeros and poles fall where they should.
Wide sinPi(Wide x) {
  const Wide turn = std::fmod(std::fabs(x), 2.0L);
  const Wide half = std::fmod(turn, 1.0L);
  const Wide magnitude = std::sin(pi * std::fmin(half, 1 - half));
  return magnitude == 0 ? std::copysign(0.0L, x) : std::copysign(magnitude, turn < 1 ? x : -x);
}

Wide cosPi(Wide x) {
  const Wide turn = std::fmod(std::fabs(x), 2.0L);
  return std::sin(pi * (0.5L - (turn > 1 ? 2 - turn : turn)));
}

Wide rootN(Wide x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0))
    return NAN;
  const Wide magnitude = std::pow(std::fabs(x), 1.0L / n);
  return n % 2 != 0 ? std::copysign(magnitude, x) : magnitude;
}

template <typename Real>
Real powR(Real x, Real y) {
  const bool undefined =
      x < 0 || std::isnan(x) || std::isnan(y) || (y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y));
  return undefined ? NAN : std::pow(std::fabs(x), y);
}

/// OpenCL wants seven bits of the quotient; the C library promises three.
int quotientBits(Wide x, Wide y) {
  if (!std::isfinite(x) || std::isnan(y) || y == 0 || std::isinf(y))
    return 0;
  const Wide reduced = std::fmod(std::fabs(x), 128 * std::fabs(y));
  const auto quotient =
      static_cast<int>(std::lround((reduced - std::remainder(reduced, std::fabs(y))) / std::fabs(y))) % 128;
  return std::signbit(x) != std::signbit(y) ? -quotient : quotient;
}

/// For the instructions that give an int.
int integerResult(uint32_t operation, double x, double y) {
  int result = 0;
  if (operation == Ilogb)
    return std::isnan(x) ? INT_MAX : (x == 0 ? INT_MIN : std::ilogb(x));
  if (operation == Remquo + secondResult)
    return quotientBits(x, y);
  if (operation == Frexp + secondResult)
    std::frexp(x, &result);
  else if (x > 0 || x != std::floor(x)) // at the poles of gamma, the sign is zero
    lgamma_r(x, &result);
  return result;
}

/// A function of x, and of y or n: the second operand read as a float or as an int.
template <typename Real>
using Function = Real (*)(Real x, Real y, int n);

template <typename Real>
Function<Real> functionFor(uint32_t operation) {
#define ZESIM_CASE(name, expression)                                                                                   \
  case name:                                                                                                           \
    return [](Real x, [[maybe_unused]] Real y, [[maybe_unused]] int n) { return static_cast<Real>(expression); }
  switch (operation) {
    ZESIM_CASE(Acos, std::acos(x));
    ZESIM_CASE(Acosh, std::acosh(x));
    ZESIM_CASE(Acospi, std::acos(x) / pi);
    ZESIM_CASE(Asin, std::asin(x));
    ZESIM_CASE(Asinh, std::asinh(x));
    ZESIM_CASE(Asinpi, std::asin(x) / pi);
    ZESIM_CASE(Atan, std::atan(x));
    ZESIM_CASE(Atan2, std::atan2(x, y));
    ZESIM_CASE(Atanh, std::atanh(x));
    ZESIM_CASE(Atanpi, std::atan(Wide{x}) / pi);
    ZESIM_CASE(Atan2pi, std::atan2(Wide{x}, Wide{y}) / pi);
    ZESIM_CASE(Cbrt, std::cbrt(Wide{x}));
    ZESIM_CASE(Cos, std::cos(x));
    ZESIM_CASE(Cosh, std::cosh(x));
    ZESIM_CASE(Cospi, cosPi(x));
    ZESIM_CASE(Erf, std::erf(x));
    ZESIM_CASE(Erfc, std::erfc(x));
    ZESIM_CASE(Exp, std::exp(x));
    ZESIM_CASE(Exp2, std::exp2(x));
    ZESIM_CASE(Exp10, exp10(x));
    ZESIM_CASE(Expm1, std::expm1(x));
    ZESIM_CASE(Fmod, std::fmod(x, y));
    ZESIM_CASE(Frexp, std::frexp(x, &n));
    ZESIM_CASE(Hypot, std::hypot(x, y));
    ZESIM_CASE(Ldexp, std::ldexp(x, n));
    ZESIM_CASE(Lgamma, lgamma_r(x, &n));
    ZESIM_CASE(Log, std::log(x));
    ZESIM_CASE(Log2, std::log2(x));
    ZESIM_CASE(Log10, std::log10(x));
    ZESIM_CASE(Log1p, std::log1p(x));
    ZESIM_CASE(Logb, std::logb(x));
    ZESIM_CASE(Nextafter, std::nextafter(x, y));
    ZESIM_CASE(Pow, std::pow(x, y));
    ZESIM_CASE(Pown, std::pow(double{x}, n));
    ZESIM_CASE(Powr, powR(x, y));
    ZESIM_CASE(Remainder, std::remainder(x, y));
    ZESIM_CASE(Rootn, rootN(x, n));
    ZESIM_CASE(Sin, std::sin(x));
    ZESIM_CASE(Sinh, std::sinh(x));
    ZESIM_CASE(Sinpi, sinPi(x));
    ZESIM_CASE(Tan, std::tan(x));
    ZESIM_CASE(Tanh, std::tanh(x));
    ZESIM_CASE(Tanpi, sinPi(x) / cosPi(x));
    ZESIM_CASE(Tgamma, std::tgamma(x));
  default:
    return nullptr;
  }
#undef ZESIM_CASE
}

uint64_t nextHalf(uint64_t from, uint64_t to) {
  const double x = toDouble(from, 16);
  const double y = toDouble(to, 16);
  if (std::isnan(x) || std::isnan(y) || x == y)
    return std::isnan(x) ? from : to;
  if (x == 0)
    return (to & 0x8000) | 1;
  return (x < y) == (x > 0) ? from + 1 : from - 1;
}

} // namespace

void serveMath(const Site& site, const Lanes& lanes) {
  const unsigned bits = site.type.bits;
  const unsigned second = site.operands - 1;
  if (site.operation == Ilogb || site.operation >= secondResult) {
    return lanes.forEach([&](unsigned lane) {
      const int result =
          integerResult(site.operation, toDouble(lanes.at(0, lane), bits), toDouble(lanes.at(second, lane), bits));
      lanes.at(0, lane) = static_cast<uint32_t>(result);
    });
  }
  if (site.operation == Nextafter && bits == 16)
    return lanes.forEach([&](unsigned lane) { lanes.at(0, lane) = nextHalf(lanes.at(0, lane), lanes.at(1, lane)); });

  if (bits == 32) {
    const Function<float> function = functionFor<float>(site.operation);
    return lanes.forEach([&](unsigned lane) {
      const auto x = static_cast<uint32_t>(lanes.at(0, lane));
      const auto y = static_cast<uint32_t>(lanes.at(second, lane));
      lanes.at(0, lane) =
          std::bit_cast<uint32_t>(function(std::bit_cast<float>(x), std::bit_cast<float>(y), static_cast<int>(y)));
    });
  }
  const Function<double> function = functionFor<double>(site.operation);
  lanes.forEach([&](unsigned lane) {
    const uint64_t y = lanes.at(second, lane);
    lanes.at(0, lane) =
        fromDouble(function(toDouble(lanes.at(0, lane), bits), toDouble(y, bits), static_cast<int>(y)), bits);
  });
}

} // namespace zesim::kernel
