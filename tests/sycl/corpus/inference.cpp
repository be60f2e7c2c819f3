// The layers of a quantised language model.

#include "tests/sycl/usm_array.h"

#include <sycl/ext/oneapi/dot_product.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace zesim::sycltest {
namespace {

using sycl::ext::oneapi::bfloat16;

/// 32 weights of four bits each, offset by 8, with one scale. It is 18 bytes long, so most blocks are unaligned.
struct QuantisedBlock {
  sycl::half scale;
  std::array<uint8_t, 16> nibbles;
};

void fourBitMatrixVector() {
  constexpr size_t rows = 24;
  constexpr size_t blocksPerRow = 20;
  constexpr size_t width = 16;
  sycl::queue queue;
  const auto bytes = randomInts(rows * blocksPerRow * 16, 0, 255);
  const auto scales = randomFloats(rows * blocksPerRow, 0.01f, 0.1f);
  const auto activations = randomFloats(blocksPerRow * 32, -1, 1, 2);
  std::vector<QuantisedBlock> blocks(scales.size());
  std::vector<double> wanted(rows);
  for (size_t b = 0; b < blocks.size(); ++b) {
    blocks[b].scale = scales[b];
    const float* x = &activations[b % blocksPerRow * 32];
    for (size_t k = 0; k < 16; ++k) {
      const int byte = bytes[b * 16 + k];
      const int low = byte % 16 - 8;
      const int high = byte / 16 - 8;
      blocks[b].nibbles.at(k) = static_cast<uint8_t>(byte);
      wanted[b / blocksPerRow] += static_cast<float>(blocks[b].scale) * (low * double{x[k]} + high * double{x[k + 16]});
    }
  }
  const UsmArray<QuantisedBlock> weights(queue, blocks);
  const UsmArray<float> xs(queue, activations);
  UsmArray<float> ys(queue, rows);
  queue.parallel_for(sycl::nd_range<3>{{1, rows, width}, {1, 2, width}},
                     [w = weights.data(), x = xs.data(), y = ys.data()](sycl::nd_item<3> item)
                         [[sycl::reqd_sub_group_size(16)]] {
                           const size_t row = item.get_global_id(1);
                           float sum = 0;
                           for (size_t b = item.get_local_id(2); b < blocksPerRow; b += width) {
                             const QuantisedBlock block = w[row * blocksPerRow + b];
                             for (size_t k = 0; k < 16; ++k) {
                               const sycl::int2 pair{block.nibbles[k] & 15, block.nibbles[k] >> 4};
                               const sycl::float2 inputs{x[b * 32 + k], x[b * 32 + k + 16]};
                               sum += block.scale * sycl::dot((pair - 8).convert<float>(), inputs);
                             }
                           }
                           sum = sycl::reduce_over_group(item.get_sub_group(), sum, sycl::plus<>());
                           if (item.get_local_id(2) == 0)
                             y[row] = sum;
                         });
  expectNear("y", ys.read(), wanted, 1e-4);
}

// Packed dot products, then a rounding shift and saturation back to eight bits.
void eightBitGemm() {
  constexpr size_t n = 20;
  constexpr size_t depth = 64;
  sycl::queue queue;
  const auto left = converted<int8_t>(randomInts(n * depth, -128, 127, 1));
  const auto right = converted<int8_t>(randomInts(n * depth, -128, 127, 2));
  const UsmArray<int8_t> as(queue, left);
  const UsmArray<int8_t> bs(queue, right);
  UsmArray<int8_t> cs(queue, n * n);
  queue.parallel_for(sycl::range<2>{n, n}, [a = as.data(), b = bs.data(), c = cs.data()](sycl::item<2> item) {
    const auto* row = reinterpret_cast<const int32_t*>(a + item[0] * depth);
    const auto* column = reinterpret_cast<const int32_t*>(b + item[1] * depth);
    int32_t sum = 0;
    for (size_t k = 0; k < depth / 4; ++k)
      sum = sycl::ext::oneapi::dot_acc(row[k], column[k], sum);
    c[item.get_linear_id()] = static_cast<int8_t>(sycl::clamp((sum + 256) >> 9, -128, 127));
  });
  const auto wanted = tabulate<int8_t>(n * n, [&](size_t i) {
    int sum = 0;
    for (size_t k = 0; k < depth; ++k)
      sum += left[i / n * depth + k] * right[i % n * depth + k];
    return std::clamp((sum + 256) >> 9, -128, 127);
  });
  expectEqual("product", cs.read(), wanted);
}

// RMS normalisation, then GELU, from and to bfloat16.
void normaliseAndActivate() {
  constexpr size_t rows = 6;
  constexpr size_t length = 200;
  constexpr size_t width = 64;
  sycl::queue queue;
  const auto input = converted<bfloat16>(randomFloats(rows * length, -3, 3));
  UsmArray<bfloat16> values(queue, input);
  queue.parallel_for(sycl::nd_range<1>{rows * width, width}, [data = values.data()](sycl::nd_item<1> item) {
    bfloat16* row = data + item.get_group(0) * length;
    float squares = 0;
    for (size_t k = item.get_local_id(0); k < length; k += width)
      squares += static_cast<float>(row[k]) * static_cast<float>(row[k]);
    const float scale = sycl::rsqrt(sycl::reduce_over_group(item.get_group(), squares, sycl::plus<>()) / length);
    for (size_t k = item.get_local_id(0); k < length; k += width) {
      const float x = static_cast<float>(row[k]) * scale;
      row[k] = 0.5f * x * (1 + sycl::erf(x * sycl::rsqrt(2.0f)));
    }
  });
  const auto exact = converted<float>(input);
  const auto wanted = tabulate<double>(exact.size(), [&](size_t i) {
    double squares = 0;
    for (size_t k = 0; k < length; ++k)
      squares += std::pow(exact[i / length * length + k], 2);
    const double x = exact[i] / std::sqrt(squares / length);
    return 0.5 * x * (1 + std::erf(x / std::sqrt(2.0)));
  });
  expectNear("activations", converted<float>(values.read()), wanted, 4e-3);
}

// Causal attention over half values: a work-group per query, and a softmax in local memory.
void attention() {
  constexpr size_t tokens = 32;
  constexpr size_t features = 16;
  constexpr size_t matrix = tokens * features;
  sycl::queue queue;
  const auto input = converted<sycl::half>(randomFloats(3 * matrix, -1, 1)); // queries, keys, values
  const UsmArray<sycl::half> projections(queue, input);
  UsmArray<sycl::half> mixed(queue, matrix);
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<float> weights{tokens, handler};
    const sycl::nd_range<1> grid{tokens * tokens, tokens};
    handler.parallel_for(grid, [=, in = projections.data(), out = mixed.data()](sycl::nd_item<1> item) {
      const auto group = item.get_group();
      const size_t query = item.get_group(0);
      const size_t lane = item.get_local_id(0);
      float score = 0;
      for (size_t k = 0; k < features; ++k)
        score += static_cast<float>(in[query * features + k]) * static_cast<float>(in[matrix + lane * features + k]);
      score = lane <= query ? score / 4 : -1e4f;
      const float weight = sycl::native::exp(score - sycl::reduce_over_group(group, score, sycl::maximum<>()));
      weights[lane] = weight / sycl::reduce_over_group(group, weight, sycl::plus<>());
      sycl::group_barrier(group);
      if (lane >= features)
        return;
      float sum = 0;
      for (size_t key = 0; key < tokens; ++key)
        sum += weights[key] * in[2 * matrix + key * features + lane];
      out[query * features + lane] = sum;
    });
  });
  const auto exact = converted<float>(input);
  const auto wanted = tabulate<double>(matrix, [&](size_t i) {
    double total = 0;
    double sum = 0;
    for (size_t key = 0; key <= i / features; ++key) {
      double score = 0;
      for (size_t k = 0; k < features; ++k)
        score += exact[i / features * features + k] * exact[matrix + key * features + k];
      total += std::exp(score / 4);
      sum += std::exp(score / 4) * exact[2 * matrix + key * features + i % features];
    }
    return sum / total;
  });
  expectNear("mixed", converted<float>(mixed.read()), wanted, 2e-3);
}

struct Candidate {
  float logit;
  size_t token;
};

// A reduction with a type and an operator of the program's own.
void greedySampling() {
  sycl::queue queue;
  const auto logits = randomFloats(3001, -10, 10);
  const Candidate none{-100, 0};
  const UsmArray<float> input(queue, logits);
  UsmArray<Candidate> winner(queue, std::vector{none});
  const auto better = [](Candidate a, Candidate b) { return a.logit >= b.logit ? a : b; };
  queue.parallel_for(sycl::range<1>{logits.size()}, sycl::reduction(winner.data(), none, better),
                     [in = input.data()](sycl::id<1> i, auto& best) { best.combine({in[i], i[0]}); });
  expect("token", logits.at(winner.read().front().token) == std::ranges::max(logits));
}

const Sections inference{{"q4-gemv", fourBitMatrixVector},
                         {"int8-gemm", eightBitGemm},
                         {"rms-norm-gelu", normaliseAndActivate},
                         {"attention", attention},
                         {"greedy-sampling", greedySampling}};

} // namespace
} // namespace zesim::sycltest
