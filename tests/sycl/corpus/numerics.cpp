// Built-in functions and number types. Compiled without fast math, so the specification's accuracy applies.

#include "tests/sycl/usm_array.h"

#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <numbers>

namespace zesim::sycltest {
namespace {

/// Evaluates function, which returns an array, for each input in a kernel. Gives the results end to end.
template <class T, class Function>
auto onDevice(sycl::queue& queue, const std::vector<T>& inputs, Function function) {
  using Row = decltype(function(T{}));
  constexpr size_t width = std::tuple_size_v<Row>;
  const UsmArray<T> input(queue, inputs);
  UsmArray<typename Row::value_type> results(queue, inputs.size() * width);
  queue.parallel_for(sycl::nd_range<1>{inputs.size(), 16},
                     [=, in = input.data(), out = results.data()](sycl::nd_item<1> item) {
                       const Row row = function(in[item.get_global_id(0)]);
                       for (size_t k = 0; k < width; ++k)
                         out[item.get_global_id(0) * width + k] = row[k];
                     });
  return results.read();
}

template <class T, class Function>
auto onHost(const std::vector<T>& inputs, Function function) {
  std::vector<typename decltype(function(T{}))::value_type> results;
  for (const T& input : inputs) {
    const auto row = function(input);
    results.insert(results.end(), row.begin(), row.end());
  }
  return results;
}

/// Compares a kernel's results with the host's, which works in double precision. Inputs lie between 0 and 1.
template <class T, class Function>
void expectAccurate(const std::string& what, Function function) {
  sycl::queue queue;
  if (std::is_same_v<T, double> && !queue.get_device().has(sycl::aspect::fp64)) {
    skip("the device has no fp64");
    return;
  }
  const auto inputs = converted<T>(randomFloats(64, 0.05f, 0.95f));
  expectNear(what, converted<double>(onDevice(queue, inputs, function)), onHost(converted<double>(inputs), function),
             32 * static_cast<double>(std::numeric_limits<T>::epsilon()));
}

template <class T>
void mathBuiltins() {
  expectAccurate<T>("trigonometric", []<class U>(U x) {
    return std::array<U, 20>{sycl::sin(x),     sycl::cos(x),     sycl::tan(x),          sycl::asin(x),
                             sycl::acos(x),    sycl::atan(x),    sycl::sinh(x),         sycl::cosh(x),
                             sycl::tanh(x),    sycl::asinh(x),   sycl::atanh(x),        sycl::sinpi(x),
                             sycl::cospi(x),   sycl::asinpi(x),  sycl::acospi(x),       sycl::atanpi(x),
                             sycl::degrees(x), sycl::radians(x), sycl::acosh(x + U{2}), sycl::atan2(x, U{-2})};
  });
  expectAccurate<T>("exponential", []<class U>(U x) {
    return std::array<U, 20>{sycl::exp(x),     sycl::exp2(x),    sycl::exp10(x),    sycl::expm1(x),
                             sycl::log(x),     sycl::log2(x),    sycl::log10(x),    sycl::log1p(x),
                             sycl::sqrt(x),    sycl::rsqrt(x),   sycl::cbrt(x),     sycl::erf(x),
                             sycl::erfc(x),    sycl::tgamma(x),  sycl::lgamma(x),   sycl::pow(x, x),
                             sycl::powr(x, x), sycl::pown(x, 3), sycl::rootn(x, 5), sycl::hypot(x, U{1})};
  });
  expectAccurate<T>("rounding and common", []<class U>(U x) {
    const U wide = x * U{16};
    return std::array<U, 18>{sycl::floor(-wide),
                             sycl::ceil(wide),
                             sycl::round(wide),
                             sycl::rint(wide),
                             sycl::trunc(-wide),
                             sycl::fmod(wide, U{3}),
                             sycl::remainder(wide, U{3}),
                             sycl::fdim(wide, U{8}),
                             sycl::copysign(x, wide - U{8}),
                             sycl::maxmag(-wide, U{8}),
                             sycl::ldexp(x, 3),
                             sycl::logb(x),
                             sycl::sign(wide - U{8}),
                             sycl::step(U{8}, wide),
                             sycl::clamp(wide, U{4}, U{9}),
                             sycl::mix(U{1}, U{3}, x),
                             sycl::smoothstep(U{0}, U{1}, x),
                             sycl::mad(x, x, x)};
  });
}

template <class T>
auto privatePointer(T& value) {
  return sycl::address_space_cast<sycl::access::address_space::private_space, sycl::access::decorated::no>(&value);
}

void secondResults() {
  expectAccurate<float>("values", []<class U>(U x) {
    U cosine = 0;
    U whole = 0;
    U below = 0;
    int exponent = 0;
    int quotient = 0;
    return std::array<U, 10>{sycl::sincos(x, privatePointer(cosine)),
                             cosine,
                             sycl::modf(-8 * x, privatePointer(whole)),
                             whole,
                             sycl::fract(-8 * x, privatePointer(below)),
                             below,
                             sycl::frexp(x, privatePointer(exponent)),
                             static_cast<U>(exponent),
                             sycl::remquo(4 * x, U{1}, privatePointer(quotient)),
                             static_cast<U>(quotient)};
  });
}

template <class T>
void standardLibrary() {
  expectAccurate<T>("cmath", []<class U>(U x) {
    return std::array<U, 12>{std::sin(x),    std::acos(x),        std::cosh(x),      std::tanh(x),
                             std::exp2(x),   std::log10(x),       std::cbrt(x),      std::erfc(x),
                             std::pow(x, x), std::atan2(x, U{2}), std::scalbn(x, 4), std::fmod(8 * x, U{3})};
  });
  expectAccurate<T>("complex", []<class U>(U x) {
    const std::complex<U> z(x, 1 - 2 * x);
    const std::complex<U> w(2, x);
    return std::array<U, 10>{(z * w).real(),      (z / w).imag(),       std::abs(z),         std::arg(z),
                             std::exp(z).imag(),  std::log(w).real(),   std::sqrt(z).imag(), std::sin(z).real(),
                             std::tanh(z).real(), std::pow(w, z).imag()};
  });
}

// The host's versions of these built-ins are the reference.
template <class T>
void expectIntegerBuiltins(const std::string& what) {
  const auto builtins = [](T a) {
    const auto b = static_cast<T>(static_cast<uint64_t>(a) * 0x9e3779b97f4a7c15U >> 3);
    return std::array<T, 12>{sycl::add_sat(a, b), sycl::sub_sat(a, b), sycl::mad_sat(a, b, a),
                             sycl::hadd(a, b),    sycl::rhadd(a, b),   sycl::mul_hi(a, b),
                             sycl::rotate(a, b),  sycl::clz(a),        sycl::ctz(a),
                             sycl::popcount(a),   sycl::min(a, b),     sycl::bitselect(a, b, T{85})};
  };
  sycl::queue queue;
  auto inputs = tabulate<T>(64, [](uint64_t i) { return i * 0xd1b54a32d192ed03U >> (i % 5); });
  inputs[1] = std::numeric_limits<T>::max();
  inputs[2] = std::numeric_limits<T>::min();
  expectEqual(what, onDevice(queue, inputs, builtins), onHost(inputs, builtins));
}

void integerBuiltins() {
  expectIntegerBuiltins<int8_t>("int8");
  expectIntegerBuiltins<uint16_t>("uint16");
  expectIntegerBuiltins<int32_t>("int32");
  expectIntegerBuiltins<uint64_t>("uint64");
}

void vectorsAndArrays() {
  expectAccurate<float>("geometry", []<class U>(U x) {
    const sycl::vec<U, 3> a{x, 1 - x, U{2}};
    const sycl::vec<U, 3> b = a.template swizzle<2, 0, 1>();
    const sycl::vec<U, 8> wide = sycl::exp(sycl::vec<U, 8>{a, b, x, -x});
    const sycl::vec<U, 4> low = wide.lo();
    const sycl::vec<U, 4> odd = wide.odd();
    const sycl::vec<U, 4> larger = sycl::select(low, odd, low < odd);
    const sycl::marray<U, 5> many = sycl::fmax(sycl::cos(sycl::marray<U, 5>{x, 2 * x, 3 * x, 4 * x, 5 * x}), U{0});
    return std::array<U, 8>{sycl::cross(a, b).y(),
                            sycl::length(a),
                            sycl::distance(a, b),
                            sycl::normalize(a).z(),
                            sycl::dot(larger, odd),
                            static_cast<U>(sycl::any(a < U{0.25})),
                            many[1],
                            (many * many)[4]};
  });
}

void conversions() {
  using sycl::rounding_mode;
  const auto convert = [](float x) {
    const sycl::float2 pair{x, -x};
    const sycl::ext::oneapi::bfloat16 brain = x;
    std::array<uint8_t, 4> bytes{};
    std::memcpy(bytes.data(), &x, sizeof x);
    return std::array<int, 10>{pair.convert<int, rounding_mode::rte>().x(),
                               pair.convert<int, rounding_mode::rtz>().y(),
                               pair.convert<int, rounding_mode::rtp>().y(),
                               pair.convert<int, rounding_mode::rtn>().y(),
                               std::bit_cast<uint16_t>(sycl::half(x)),
                               std::bit_cast<uint16_t>(brain),
                               std::bit_cast<uint16_t>(brain * brain),
                               pair.as<sycl::uchar8>().s7() + bytes[2],
                               sycl::isinf(1 / (x - 2.5f)),
                               sycl::isnan(sycl::sqrt(x))};
  };
  sycl::queue queue;
  auto inputs = randomFloats(64, -300, 300);
  inputs[0] = 2.5f;
  inputs[1] = 3.5f;
  inputs[2] = 0x1p-20f; // subnormal as a half
  inputs[3] = 70000.f;  // too large for a half
  expectEqual("values", onDevice(queue, inputs, convert), onHost(inputs, convert));
}

const Sections numerics{{"math-float", mathBuiltins<float>},
                        {"math-double", mathBuiltins<double>},
                        {"math-half", mathBuiltins<sycl::half>},
                        {"second-results", secondResults},
                        {"std-float", standardLibrary<float>},
                        {"std-double", standardLibrary<double>},
                        {"integer-builtins", integerBuiltins},
                        {"vectors", vectorsAndArrays},
                        {"conversions", conversions}};

} // namespace
} // namespace zesim::sycltest
