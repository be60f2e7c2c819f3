// joint_matrix in each layout and element type, on engines that are 8 or 16 columns wide.

#include "tests/sycl/usm_array.h"

namespace zesim::sycltest {
namespace {

namespace mx = sycl::ext::oneapi::experimental::matrix;
namespace intel_mx = sycl::ext::intel::experimental::matrix;
using mx::layout;
using sycl::ext::oneapi::bfloat16;

template <class T>
auto inGlobal(T* pointer) {
  return sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::no>(pointer);
}

bool hasEnginesOf(const sycl::queue& queue, size_t columns) {
  const auto shapes = queue.get_device().get_info<sycl::ext::oneapi::experimental::info::device::matrix_combinations>();
  if (!shapes.empty() && shapes[0].nsize == columns)
    return true;
  skip("its matrix engines have another width");
  return false;
}

/// D = A x B + 1, and then each element gets its own index added.
template <class In, class Sum, size_t rows, size_t columns, size_t depth, layout layoutOfB, size_t lanes = columns,
          class Tile = In>
void product(sycl::queue& queue) {
  constexpr size_t packing = 4 / sizeof(In);
  const auto left = randomInts(rows * depth, std::is_unsigned_v<In> ? 0 : -100, std::is_unsigned_v<In> ? 200 : 100);
  const auto right = randomInts(depth * columns, 0, 9, 2);
  std::vector<In> arranged(right.size());
  for (size_t k = 0; k < depth; ++k)
    for (size_t n = 0; n < columns; ++n) {
      const size_t packed = (k / packing * columns + n) * packing + k % packing;
      arranged[layoutOfB == layout::row_major ? k * columns + n
                                              : (layoutOfB == layout::col_major ? n * depth + k : packed)] =
          static_cast<In>(right[k * columns + n]);
    }
  constexpr size_t strideOfB =
      layoutOfB == layout::col_major ? depth : columns * (layoutOfB == layout::row_major ? 1 : packing);
  const UsmArray<In> a(queue, converted<In>(left)), b(queue, arranged);
  UsmArray<Sum> d(queue, rows * columns);
  const auto kernel = [a = a.data(), b = b.data(), d = d.data()](sycl::nd_item<1> item)
                          [[sycl::reqd_sub_group_size(lanes)]] {
                            const sycl::sub_group group = item.get_sub_group();
                            mx::joint_matrix<sycl::sub_group, Tile, mx::use::a, rows, depth, layout::row_major> tileOfA;
                            mx::joint_matrix<sycl::sub_group, Tile, mx::use::b, depth, columns, layoutOfB> tileOfB;
                            mx::joint_matrix<sycl::sub_group, Sum, mx::use::accumulator, rows, columns> sum;
                            mx::joint_matrix_fill(group, sum, Sum(1));
                            mx::joint_matrix_load(group, tileOfA, inGlobal(a), depth);
                            mx::joint_matrix_load(group, tileOfB, inGlobal(b), strideOfB);
                            mx::joint_matrix_mad(group, sum, tileOfA, tileOfB, sum);
                            intel_mx::joint_matrix_apply(group, sum, [](Sum& element, size_t row, size_t column) {
                              element += static_cast<Sum>(row * columns + column);
                            });
                            mx::joint_matrix_store(group, sum, inGlobal(d), columns, layout::row_major);
                          };
  queue.parallel_for(sycl::nd_range<1>(lanes, lanes), kernel);
  expectEqual("product", d.read(), tabulate<Sum>(rows * columns, [&](size_t i) {
                int sum = 1 + static_cast<int>(i);
                for (size_t k = 0; k < depth; ++k)
                  sum += left[i / columns * depth + k] * right[k * columns + i % columns];
                return sum;
              }));
}

void narrowEngines() {
  sycl::queue queue = inOrderQueue();
  if (!hasEnginesOf(queue, 8))
    return;
  product<int8_t, int32_t, 8, 8, 32, layout::ext_intel_packed>(queue);
  product<sycl::half, float, 3, 8, 16, layout::row_major>(queue);
}

void wideEngines() {
  sycl::queue queue = inOrderQueue();
  if (!hasEnginesOf(queue, 16))
    return;
  product<uint8_t, int32_t, 8, 16, 32, layout::col_major>(queue);
  product<bfloat16, float, 7, 16, 16, layout::ext_intel_packed, 32>(queue);
  product<bfloat16, float, 1, 64, 16, layout::row_major, 16>(queue);
  product<float, float, 8, 16, 8, layout::row_major, 16, mx::precision::tf32>(queue);
}

/// A tile that hangs over the corner of a matrix of 5 x 6 reads zeros there, and writes nothing.
void checkedTiles() {
  sycl::queue queue = inOrderQueue();
  if (!hasEnginesOf(queue, 16))
    return;
  constexpr size_t height = 5, width = 6;
  UsmArray<float> matrix(queue, tabulate<float>(height * width, [](size_t i) { return i; }));
  queue.parallel_for(sycl::nd_range<1>(16, 16), [data = matrix.data()](sycl::nd_item<1> item) {
    const sycl::sub_group group = item.get_sub_group();
    mx::joint_matrix<sycl::sub_group, float, mx::use::accumulator, 8, 16> tile;
    if (group.get_group_linear_id() != 0)
      return;
    intel_mx::joint_matrix_load_checked(group, tile, inGlobal(data), width, layout::row_major, height, width, 2, 1);
    mx::joint_matrix_apply(group, tile, [](float& element) { element = -element; });
    intel_mx::joint_matrix_store_checked(group, tile, inGlobal(data), width, layout::row_major, height, width, 2, 1);
  });
  expectEqual("corner", matrix.read(), tabulate<float>(height * width, [](size_t i) {
                return (i / width >= 2 && i % width >= 1 ? -1 : 1) * static_cast<int>(i);
              }));
}

const Sections matrixSections = {
    {"narrow-engines", narrowEngines}, {"wide-engines", wideEngines}, {"checked-tiles", checkedTiles}};

} // namespace
} // namespace zesim::sycltest
