// Grids and particles, on one device and split over all of them.

#include "tests/sycl/usm_array.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

namespace zesim::sycltest {
namespace {

// Two buffers swap roles, and only the accessors order the launches.
void heat3d() {
  constexpr size_t depth = 6;
  constexpr size_t height = 10;
  constexpr size_t width = 14;
  constexpr int steps = 4;
  const auto start = randomFloats(depth * height * width, 0, 100);
  sycl::queue queue;
  const sycl::range<3> extent{depth, height, width};
  std::array<std::vector<float>, 2> grids{start, start};
  {
    std::array buffers{sycl::buffer(grids[0].data(), extent), sycl::buffer(grids[1].data(), extent)};
    for (size_t step = 0; step < steps; ++step) {
      queue.submit([&](sycl::handler& handler) {
        const sycl::accessor in{buffers.at(step % 2), handler, sycl::read_only};
        const sycl::accessor out{buffers.at(1 - step % 2), handler, sycl::write_only};
        handler.parallel_for(extent - 2, [=](sycl::id<3> inner) {
          const size_t z = inner[0] + 1;
          const size_t y = inner[1] + 1;
          const size_t x = inner[2] + 1;
          out[z][y][x] = 0.4f * in[z][y][x] + 0.1f * (in[z - 1][y][x] + in[z + 1][y][x] + in[z][y - 1][x] +
                                                      in[z][y + 1][x] + in[z][y][x - 1] + in[z][y][x + 1]);
        });
      });
    }
  }
  auto wanted = converted<double>(start);
  for (int step = 0; step < steps; ++step) {
    wanted = tabulate<double>(wanted.size(), [&](size_t i) {
      const auto onEdge = [](size_t at, size_t size) { return at == 0 || at == size - 1; };
      if (onEdge(i % width, width) || onEdge(i / width % height, height) || onEdge(i / width / height, depth))
        return wanted[i];
      double sum = 0;
      for (const size_t stride : {size_t{1}, width, width * height})
        sum += wanted[i - stride] + wanted[i + stride];
      return 0.4 * wanted[i] + 0.1 * sum;
    });
  }
  expectNear("temperature", grids[0], wanted, 1e-5);
}

// A filter over bytes, from a local tile with a border and a constant table of weights.
void sharpen() {
  constexpr int side = 32;
  constexpr int tile = 8;
  constexpr int padded = tile + 2;
  static constexpr std::array<int, 9> weights{0, -1, 0, -1, 5, -1, 0, -1, 0};
  const auto indexOf = [](int y, int x) { return std::clamp(y, 0, side - 1) * side + std::clamp(x, 0, side - 1); };
  sycl::queue queue;
  const auto picture = converted<uint8_t>(randomInts(side * side, 0, 255));
  const UsmArray<uint8_t> source(queue, picture);
  UsmArray<uint8_t> target(queue, picture.size());
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<uint8_t> patch{padded * padded, handler};
    const sycl::nd_range<2> grid{{side, side}, {tile, tile}};
    handler.parallel_for(grid, [=, in = source.data(), out = target.data()](sycl::nd_item<2> item) {
      const int top = static_cast<int>(item.get_group(0)) * tile - 1;
      const int left = static_cast<int>(item.get_group(1)) * tile - 1;
      for (auto i = static_cast<int>(item.get_local_linear_id()); i < padded * padded; i += tile * tile)
        patch[static_cast<size_t>(i)] = in[indexOf(top + i / padded, left + i % padded)];
      sycl::group_barrier(item.get_group());
      int sum = 0;
      for (size_t k = 0; k < weights.size(); ++k)
        sum += weights[k] * patch[(item.get_local_id(0) + k / 3) * padded + item.get_local_id(1) + k % 3];
      out[item.get_global_linear_id()] = static_cast<uint8_t>(sycl::clamp(sum, 0, 255));
    });
  });
  const auto wanted = tabulate<uint8_t>(picture.size(), [&](size_t i) {
    const int y = static_cast<int>(i) / side;
    const int x = static_cast<int>(i) % side;
    const auto at = [&](int dy, int dx) { return picture[static_cast<size_t>(indexOf(y + dy, x + dx))]; };
    return std::clamp(5 * at(0, 0) - at(-1, 0) - at(1, 0) - at(0, -1) - at(0, 1), 0, 255);
  });
  expectEqual("picture", target.read(), wanted);
}

void nBody() {
  constexpr size_t n = 96;
  sycl::queue queue;
  const auto coordinates = randomFloats(4 * n, 0.1f, 2); // x, y, z and mass
  const UsmArray<float> bodies(queue, coordinates);
  UsmArray<float> pulls(queue, 3 * n);
  queue.parallel_for(n, [in = bodies.data(), out = pulls.data()](sycl::id<1> i) {
    const auto* body = reinterpret_cast<const sycl::float4*>(in);
    const auto position = [&](size_t k) { return sycl::float3(body[k].swizzle<0, 1, 2>()); };
    sycl::float3 pull{0};
    for (size_t k = 0; k < n; ++k) {
      const sycl::float3 offset = position(k) - position(i);
      pull += offset * (body[k].w() * sycl::pown(sycl::rsqrt(sycl::dot(offset, offset) + 0.01f), 3));
    }
    pull.store(i, out);
  });
  const auto wanted = tabulate<double>(3 * n, [&](size_t i) {
    double pull = 0;
    for (size_t k = 0; k < n; ++k) {
      const auto offset = [&](size_t axis) -> double {
        return coordinates[4 * k + axis] - coordinates[i / 3 * 4 + axis];
      };
      const double square = offset(0) * offset(0) + offset(1) * offset(1) + offset(2) * offset(2) + 0.01;
      pull += offset(i % 3) * coordinates[4 * k + 3] / std::pow(square, 1.5);
    }
    return pull;
  });
  expectNear("acceleration", pulls.read(), wanted, 1e-4);
}

/// Out-of-order queues in one context, spread over the default device's platform.
std::vector<sycl::queue> queuesOverAllDevices(size_t count) {
  const auto devices = sycl::device().get_platform().get_devices();
  const sycl::context context(devices);
  std::vector<sycl::queue> queues;
  queues.reserve(count);
  for (size_t i = 0; i < count; ++i)
    queues.emplace_back(context, devices[i % devices.size()]);
  return queues;
}

constexpr size_t lifeWidth = 32;

int nextLife(const int* above, const int* row, const int* below, size_t x) {
  const size_t left = (x + lifeWidth - 1) % lifeWidth;
  const size_t right = (x + 1) % lifeWidth;
  const int neighbours =
      above[left] + above[x] + above[right] + row[left] + row[right] + below[left] + below[x] + below[right];
  return neighbours == 3 || (neighbours == 2 && row[x] == 1) ? 1 : 0;
}

// The game of life on a torus cut into strips. Edge rows travel by copies, and only events order the work.
void haloExchange() {
  constexpr size_t strips = 4;
  constexpr size_t rows = 6;
  constexpr size_t cells = rows * lifeWidth;
  constexpr size_t steps = 4;
  auto queues = queuesOverAllDevices(strips);
  auto world = randomInts(strips * cells, 0, 1);
  std::deque<UsmArray<int>> storage;
  for (const sycl::queue& queue : queues)
    storage.emplace_back(queue, 2 * (cells + 2 * lifeWidth));
  // Each strip holds two generations, and each generation has a halo row on both sides.
  const auto interior = [&](size_t strip, size_t step) {
    return storage[strip % strips].data() + step % 2 * (cells + 2 * lifeWidth) + lifeWidth;
  };

  std::vector<sycl::event> ready(strips);
  for (size_t strip = 0; strip < strips; ++strip)
    ready[strip] = queues[strip].copy(&world[strip * cells], interior(strip, 0), cells);
  for (size_t step = 0; step < steps; ++step) {
    const std::vector<sycl::event> previous = ready;
    for (size_t strip = 0; strip < strips; ++strip) {
      sycl::queue& queue = queues[strip];
      int* const in = interior(strip, step);
      const size_t up = (strip + strips - 1) % strips;
      const size_t down = (strip + 1) % strips;
      const std::vector halos{
          queue.copy(interior(up, step) + cells - lifeWidth, in - lifeWidth, lifeWidth,
                     {previous[up], previous[strip]}),
          queue.copy(interior(down, step), in + cells, lifeWidth, {previous[down], previous[strip]})};
      ready[strip] = queue.parallel_for(
          sycl::range<2>{rows, lifeWidth}, halos, [in, out = interior(strip, step + 1)](sycl::item<2> cell) {
            const int* row = in + cell[0] * lifeWidth;
            out[cell.get_linear_id()] = nextLife(row - lifeWidth, row, row + lifeWidth, cell[1]);
          });
    }
  }
  std::vector<int> got(world.size());
  for (size_t strip = 0; strip < strips; ++strip)
    queues[strip].copy(interior(strip, steps), &got[strip * cells], cells, ready[strip]).wait_and_throw();

  for (size_t step = 0; step < steps; ++step) {
    world = tabulate<int>(world.size(), [&](size_t i) {
      const auto row = [&](size_t y) { return &world[y % (strips * rows) * lifeWidth]; };
      const size_t y = i / lifeWidth + strips * rows;
      return nextLife(row(y - 1), row(y), row(y + 1), i % lifeWidth);
    });
  }
  expectEqual("world", got, world);
}

// Every device adds its part to one array in host memory, each after the one before.
void chainedAccumulation() {
  constexpr size_t n = 512;
  auto queues = queuesOverAllDevices(4);
  UsmArray<int> totals(queues.back(), std::vector(n, 1), sycl::usm::alloc::host);
  sycl::event previous;
  int digit = 2;
  for (sycl::queue& queue : queues) {
    previous = queue.parallel_for(sycl::range<1>{n}, previous,
                                  [digit, total = totals.data()](sycl::id<1> i) { total[i] = 10 * total[i] + digit; });
    ++digit;
  }
  expectEqual("digits", totals.read(), std::vector(n, 12345));
}

const Sections stencils{{"heat-3d", heat3d},
                        {"sharpen", sharpen},
                        {"n-body", nBody},
                        {"halo-exchange", haloExchange},
                        {"chained-accumulation", chainedAccumulation}};

} // namespace
} // namespace zesim::sycltest
