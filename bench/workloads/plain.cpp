// Workloads whose work-items do not meet.

#include "bench/workloads/workload.h"

namespace zesim::workloads {
namespace {

void saxpy(Bench& bench) {
  constexpr size_t count = 8 << 20;
  const float* x = bench.random<float>(count, 100);
  auto* y = bench.random<float>(count, 100);
  bench.time(y, count, [&] { bench.queue.parallel_for(count, [=](size_t i) { y[i] += 0.5F * x[i]; }); });
}

void stencil(Bench& bench) {
  constexpr size_t inner = 160, side = inner + 2, plane = side * side;
  const float* in = bench.random<float>(plane * side, 100);
  auto* out = bench.zeros<float>(plane * side);
  bench.time(out, plane * side, [&] {
    bench.queue.parallel_for(sycl::range(inner, inner, inner), [=](sycl::id<3> at) {
      const size_t i = (at[0] + 1) * plane + (at[1] + 1) * side + at[2] + 1;
      out[i] = in[i] / 4 + (in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - plane] + in[i + plane]) / 8;
    });
  });
}

void mandelbrot(Bench& bench) {
  constexpr int side = 768;
  int* steps = bench.zeros<int>(size_t{side} * side);
  bench.time(steps, size_t{side} * side, [&] {
    bench.queue.parallel_for(sycl::range(side, side), [=](sycl::item<2> at) {
      const float cx = static_cast<float>(at[1]) * (2.5F / side) - 2,
                  cy = static_cast<float>(at[0]) * (2.5F / side) - 1.25F;
      int count = 0;
      for (float x = 0, y = 0; count < 256 && x * x + y * y <= 4; ++count) {
        const float nextX = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = nextX;
      }
      steps[at.get_linear_id()] = count;
    });
  });
}

/// A sparse matrix in compressed rows of uneven length, times a vector.
void sparseProduct(Bench& bench) {
  constexpr int rows = 200'000;
  std::vector<int> offsets{0};
  for (int row = 0; row < rows; ++row)
    offsets.push_back(offsets.back() + 4 + row * 7 % 25);
  const int *starts = bench.upload(offsets), *columns = bench.random<int>(offsets.back(), rows);
  const float *values = bench.random<float>(offsets.back(), 10), *x = bench.random<float>(rows, 10);
  auto* y = bench.zeros<float>(rows);
  bench.time(y, rows, [&] {
    bench.queue.parallel_for(rows, [=](size_t row) {
      float sum = 0;
      for (int k = starts[row]; k < starts[row + 1]; ++k)
        sum += values[k] * x[columns[k]];
      y[row] = sum;
    });
  });
}

void convolution(Bench& bench) {
  constexpr int side = 1024, radius = 2, taps = 2 * radius + 1;
  const float *in = bench.random<float>(size_t{side} * side, 256),
              *weights = bench.random<float>(size_t{taps} * taps, 4);
  auto* out = bench.zeros<float>(size_t{side} * side);
  bench.time(out, size_t{side} * side, [&] {
    bench.queue.parallel_for(sycl::range(side, side), [=](sycl::id<2> at) {
      const int y = static_cast<int>(at[0]), x = static_cast<int>(at[1]);
      float sum = 0;
      for (int dy = -radius; dy <= radius; ++dy)
        for (int dx = -radius; dx <= radius; ++dx)
          if (y + dy >= 0 && y + dy < side && x + dx >= 0 && x + dx < side)
            sum += weights[(dy + radius) * taps + dx + radius] * in[(y + dy) * side + x + dx];
      out[y * side + x] = sum;
    });
  });
}

void nBody(Bench& bench) {
  constexpr size_t count = 4096;
  const auto* bodies = reinterpret_cast<sycl::float4*>(bench.random<float>(4 * count, 1000));
  auto* pull = bench.zeros<float>(count);
  bench.time(pull, count, [&] {
    bench.queue.parallel_for(count, [=](size_t i) {
      sycl::float4 force(0);
      for (size_t j = 0; j < count; ++j) {
        const sycl::float4 d = bodies[j] - bodies[i];
        const float inverse = sycl::rsqrt(d.x() * d.x() + d.y() * d.y() + d.z() * d.z() + 1);
        force += d * (bodies[j].w() * inverse * inverse * inverse);
      }
      pull[i] = sycl::fabs(force.x()) + sycl::fabs(force.y()) + sycl::fabs(force.z());
    });
  });
}

void halfActivation(Bench& bench) {
  constexpr size_t count = 2 << 20;
  const auto *gate = bench.random<sycl::half>(count, 8), *up = bench.random<sycl::half>(count, 8);
  auto* out = bench.zeros<sycl::half>(count);
  bench.time(out, count, [&] {
    bench.queue.parallel_for(count, [=](size_t i) {
      const float x = gate[i] - sycl::half(4);
      out[i] = sycl::half(x / 2 * (1 + sycl::tanh(0.8F * (x + 0.045F * x * x * x)))) * up[i];
    });
  });
}

void optionPrices(Bench& bench) {
  constexpr size_t count = 1 << 19;
  const double *spots = bench.random<double>(count, 50), *years = bench.random<double>(count, 5);
  auto* prices = bench.zeros<double>(count);
  bench.time(prices, count, [&] {
    bench.queue.parallel_for(count, [=](size_t i) {
      const double spot = spots[i] + 10, time = years[i] + 1, spread = 0.3 * sycl::sqrt(time);
      const double d = (sycl::log(spot / 30) + 0.065 * time) / spread;
      const auto normal = [](double x) { return sycl::erfc(-x * 0.70710678118654752) / 2; };
      prices[i] = spot * normal(d) - 30 * sycl::exp(-0.02 * time) * normal(d - spread);
    });
  });
}

/// Each work-item keeps its eight nearest points in a private array.
void nearestNeighbours(Bench& bench) {
  constexpr int queries = 8192, points = 512, kept = 8;
  const float *wanted = bench.random<float>(queries, 10'000), *places = bench.random<float>(points, 10'000);
  auto* farthest = bench.zeros<float>(queries);
  bench.time(farthest, queries, [&] {
    bench.queue.parallel_for(queries, [=](size_t i) {
      float best[kept];
      for (float& distance : best)
        distance = 1e9F;
      for (int point = 0; point < points; ++point) {
        const float distance = sycl::fabs(places[point] - wanted[i]);
        int slot = kept - 1;
        if (distance >= best[slot])
          continue;
        for (; slot > 0 && best[slot - 1] > distance; --slot)
          best[slot] = best[slot - 1];
        best[slot] = distance;
      }
      farthest[i] = best[kept - 1];
    });
  });
}

void particles(Bench& bench) {
  struct Particle {
    float place[3], speed[3];
  };
  constexpr size_t count = 1 << 20;
  auto* numbers = bench.random<float>(6 * count, 100);
  bench.time(numbers, 6 * count, [&] {
    bench.queue.parallel_for(count, [all = reinterpret_cast<Particle*>(numbers)](size_t i) {
      Particle particle = all[i];
      for (int axis = 0; axis < 3; ++axis) {
        particle.place[axis] += particle.speed[axis] / 8;
        particle.speed[axis] = particle.place[axis] > 120 ? -particle.speed[axis] : particle.speed[axis];
      }
      all[i] = particle;
    });
  });
}

/// One launch for each step of the network.
void bitonicSort(Bench& bench) {
  constexpr unsigned count = 1 << 17;
  const int* unsorted = bench.random<int>(count, 1 << 20);
  int* keys = bench.zeros<int>(count);
  bench.time(keys, count, [&] {
    bench.queue.copy(unsorted, keys, count);
    for (unsigned run = 2; run <= count; run *= 2)
      for (unsigned gap = run / 2; gap > 0; gap /= 2)
        bench.queue.parallel_for(count, [=](size_t i) {
          if (const size_t other = i ^ gap; other > i && (keys[i] > keys[other]) == ((i & run) == 0))
            std::swap(keys[i], keys[other]);
        });
  });
}

void queuedLaunches(Bench& bench) {
  int* counter = bench.zeros<int>(1);
  bench.time(counter, 1, [&] {
    for (int launch = 0; launch < 10'000; ++launch)
      bench.queue.single_task([=] { ++*counter; });
  });
}

void smallSteps(Bench& bench) {
  constexpr size_t count = 1024;
  float *now = bench.random<float>(count + 2, 100), *next = bench.zeros<float>(count + 2);
  bench.time(now, count, [&] {
    for (int step = 0; step < 8000; ++step, std::swap(now, next))
      bench.queue.parallel_for(count, [=](size_t i) { next[i + 1] = (now[i] + now[i + 1] + now[i + 2]) / 3; });
  });
}

const Workloads plainWorkloads = {{"saxpy", saxpy},
                                  {"stencil", stencil},
                                  {"mandelbrot", mandelbrot},
                                  {"sparse-product", sparseProduct},
                                  {"convolution", convolution},
                                  {"n-body", nBody},
                                  {"half-activation", halfActivation},
                                  {"option-prices", optionPrices},
                                  {"nearest-neighbours", nearestNeighbours},
                                  {"particles", particles},
                                  {"bitonic-sort", bitonicSort},
                                  {"queued-launches", queuedLaunches},
                                  {"small-steps", smallSteps}};

} // namespace
} // namespace zesim::workloads
