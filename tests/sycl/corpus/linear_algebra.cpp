// Dense and sparse linear algebra, and a Fourier transform.

#include "tests/sycl/usm_array.h"

#include <cmath>
#include <complex>
#include <numbers>

namespace zesim::sycltest {
namespace {

template <class T>
std::vector<double> product(const std::vector<T>& a, const std::vector<T>& b, size_t rows, size_t columns) {
  const size_t depth = a.size() / rows;
  return tabulate<double>(rows * columns, [&](size_t i) {
    double sum = 0;
    for (size_t k = 0; k < depth; ++k)
      sum += static_cast<double>(a[i / columns * depth + k]) * b[k * columns + i % columns];
    return sum;
  });
}

// No dimension is a multiple of the tile.
void tiledGemm() {
  constexpr size_t rows = 45;
  constexpr size_t columns = 37;
  constexpr size_t depth = 53;
  constexpr size_t tile = 8;
  sycl::queue queue;
  const auto left = randomFloats(rows * depth, -1, 1, 1);
  const auto right = randomFloats(depth * columns, -1, 1, 2);
  const UsmArray<float> as(queue, left);
  const UsmArray<float> bs(queue, right);
  UsmArray<float> cs(queue, rows * columns);
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<float, 2> tileA{{tile, tile}, handler};
    const sycl::local_accessor<float, 2> tileB{{tile, tile}, handler};
    const sycl::nd_range<2> grid{{48, 40}, {tile, tile}};
    handler.parallel_for(grid, [=, a = as.data(), b = bs.data(), c = cs.data()](sycl::nd_item<2> item) {
      const size_t row = item.get_global_id(0);
      const size_t column = item.get_global_id(1);
      const size_t y = item.get_local_id(0);
      const size_t x = item.get_local_id(1);
      float sum = 0;
      for (size_t start = 0; start < depth; start += tile) {
        tileA[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0.0f;
        tileB[y][x] = column < columns && start + y < depth ? b[(start + y) * columns + column] : 0.0f;
        sycl::group_barrier(item.get_group());
        for (size_t k = 0; k < tile; ++k)
          sum = sycl::fma(tileA[y][k], tileB[k][x], sum);
        sycl::group_barrier(item.get_group());
      }
      if (row < rows && column < columns)
        c[row * columns + column] = sum;
    });
  });
  expectNear("product", cs.read(), product(left, right, rows, columns), 1e-5);
}

// A sub-group per row, with rows from empty to longer than the sub-group.
void sparseMatrixVector() {
  constexpr size_t rows = 96;
  constexpr size_t width = 16;
  sycl::queue queue;
  std::vector<size_t> starts{0};
  for (size_t row = 0; row < rows; ++row)
    starts.push_back(starts.back() + row * 7 % 41);
  const auto columns = converted<size_t>(randomInts(starts.back(), 0, rows - 1));
  const auto entries = randomFloats(starts.back(), -1, 1);
  const auto vector = randomFloats(rows, -1, 1, 2);
  const UsmArray<size_t> deviceStarts(queue, starts);
  const UsmArray<size_t> deviceColumns(queue, columns);
  const UsmArray<float> deviceEntries(queue, entries);
  const UsmArray<float> xs(queue, vector);
  UsmArray<float> ys(queue, rows);
  queue.parallel_for(sycl::nd_range<1>{rows * width, 4 * width},
                     [start = deviceStarts.data(), column = deviceColumns.data(), entry = deviceEntries.data(),
                      x = xs.data(), y = ys.data()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
                       const sycl::sub_group lanes = item.get_sub_group();
                       const size_t row = item.get_global_id(0) / width;
                       float sum = 0;
                       for (size_t k = start[row] + lanes.get_local_linear_id(); k < start[row + 1]; k += width)
                         sum += entry[k] * x[column[k]];
                       for (unsigned distance = width / 2; distance > 0; distance /= 2)
                         sum += sycl::permute_group_by_xor(lanes, sum, distance);
                       if (lanes.leader())
                         y[row] = sum;
                     });
  const auto wanted = tabulate<double>(rows, [&](size_t row) {
    double sum = 0;
    for (size_t k = starts[row]; k < starts[row + 1]; ++k)
      sum += entries[k] * vector[columns[k]];
    return sum;
  });
  expectNear("y", ys.read(), wanted, 1e-5);
}

float dotProduct(sycl::queue& queue, const float* a, const float* b, size_t n) {
  UsmArray<float> result(queue, 1);
  const auto sum = sycl::reduction(result.data(), sycl::plus<>(), sycl::property::reduction::initialize_to_identity{});
  queue.parallel_for(sycl::range<1>{n}, sum, [=](sycl::id<1> i, auto& total) { total += a[i] * b[i]; });
  return result.read().front();
}

// Solves a tridiagonal system whose answer is known.
void conjugateGradient() {
  constexpr size_t n = 300;
  const auto applyRow = [](const float* v, size_t i) {
    return 4 * v[i] - (i > 0 ? v[i - 1] : 0.0f) - (i + 1 < n ? v[i + 1] : 0.0f);
  };
  sycl::queue queue = inOrderQueue();
  const auto solution = randomFloats(n, -1, 1);
  const auto rightSide = tabulate<float>(n, [&](size_t i) { return applyRow(solution.data(), i); });
  UsmArray<float> estimate(queue, n);
  const UsmArray<float> residual(queue, rightSide);
  const UsmArray<float> direction(queue, rightSide);
  const UsmArray<float> image(queue, n);
  float* const x = estimate.data();
  float* const r = residual.data();
  float* const p = direction.data();
  float* const ap = image.data();
  queue.fill(x, 0.0f, n);
  float norm = dotProduct(queue, r, r, n);
  for (int iteration = 0; iteration < 10; ++iteration) {
    queue.parallel_for(n, [=](sycl::id<1> i) { ap[i] = applyRow(p, i); });
    const float alpha = norm / dotProduct(queue, p, ap, n);
    queue.parallel_for(n, [=](sycl::id<1> i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * ap[i];
    });
    const float nextNorm = dotProduct(queue, r, r, n);
    queue.parallel_for(n, [=, beta = nextNorm / norm](sycl::id<1> i) { p[i] = r[i] + beta * p[i]; });
    norm = nextNorm;
  }
  expectNear("solution", estimate.read(), converted<double>(solution), 1e-4);
}

// One work-group factors a matrix in global memory, in double precision.
void cholesky() {
  constexpr size_t n = 24;
  sycl::queue queue;
  if (!queue.get_device().has(sycl::aspect::fp64)) {
    skip("the device has no fp64");
    return;
  }
  const auto noise = randomFloats(n * n, 0, 1);
  const auto factor =
      tabulate<double>(n * n, [&](size_t i) { return i % n > i / n ? 0.0 : noise[i] + (i % n == i / n ? 3.0 : 0.0); });
  const auto transposed = tabulate<double>(n * n, [&](size_t i) { return factor[i % n * n + i / n]; });
  UsmArray<double> matrix(queue, product(factor, transposed, n, n));
  queue.parallel_for(sycl::nd_range<1>{n, n}, [a = matrix.data()](sycl::nd_item<1> item) {
    const size_t row = item.get_local_id(0);
    for (size_t column = 0; column < n; ++column) {
      double rest = a[row * n + column];
      for (size_t k = 0; k < column; ++k)
        rest -= a[row * n + k] * a[column * n + k];
      const double pivot = sycl::sqrt(sycl::group_broadcast(item.get_group(), rest, column));
      a[row * n + column] = row >= column ? rest / pivot : 0.0;
      sycl::group_barrier(item.get_group());
    }
  });
  expectNear("factor", matrix.read(), factor, 1e-12);
}

// Radix 2, a launch per stage, on std::complex.
void fourierTransform() {
  using Complex = std::complex<float>;
  constexpr size_t n = 128;
  sycl::queue queue = inOrderQueue();
  const auto parts = randomFloats(2 * n, -1, 1);
  const auto signal = tabulate<Complex>(n, [&](size_t i) { return Complex(parts[2 * i], parts[2 * i + 1]); });
  UsmArray<Complex> first(queue, signal);
  UsmArray<Complex> second(queue, n);
  UsmArray<Complex>* current = &first;
  UsmArray<Complex>* next = &second;
  for (size_t span = 1; span < n; span *= 2) {
    queue.parallel_for(n / 2, [span, in = current->data(), out = next->data()](sycl::id<1> id) {
      const size_t i = id[0];
      const size_t k = i % span;
      const float angle = -std::numbers::pi_v<float> * static_cast<float>(k) / static_cast<float>(span);
      const Complex odd = in[i + n / 2] * std::exp(Complex(0, angle));
      out[2 * i - k] = in[i] + odd;
      out[2 * i - k + span] = in[i] - odd;
    });
    std::swap(current, next);
  }
  std::vector<double> got;
  std::vector<double> wanted;
  const auto spectrum = current->read();
  for (size_t k = 0; k < n; ++k) {
    std::complex<double> sum;
    for (size_t i = 0; i < n; ++i)
      sum += std::complex<double>(signal[i]) * std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(i * k) / n);
    got.insert(got.end(), {spectrum[k].real(), spectrum[k].imag()});
    wanted.insert(wanted.end(), {sum.real(), sum.imag()});
  }
  expectNear("spectrum", got, wanted, 1e-4);
}

const Sections linearAlgebra{{"gemm", tiledGemm},
                             {"spmv", sparseMatrixVector},
                             {"conjugate-gradient", conjugateGradient},
                             {"cholesky", cholesky},
                             {"fft", fourierTransform}};

} // namespace
} // namespace zesim::sycltest
