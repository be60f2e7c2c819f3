// Clocks of many streams share the nodes of a tree, and remember joins. None of that may show.

#include "mockdriver/base/vector_clock.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

namespace zesim::base {
namespace {

constexpr uint32_t streams = 700;
constexpr uint64_t numbers = 4;

struct Twin {
  VectorClock clock;
  std::set<std::pair<uint32_t, uint64_t>> positions;
};

TEST(VectorClock, AgreesWithASetWhateverIsJoinedAndSettled) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::array<Twin, 6> twins;
    std::vector<uint64_t> settled(streams), expected(streams);
    const auto spread = static_cast<uint32_t>(seed % 2 == 0 ? 1 : 11); // near streams share a node, far ones a path
    for (int step = 0; step < 1500; ++step) {
      Twin& twin = twins[random() % twins.size()];
      const Twin& other = twins[random() % twins.size()];
      if (const auto action = random() % 20; action < 10) {
        const StreamPosition position{static_cast<uint32_t>(random() % 60) * spread, 1 + random() % numbers};
        twin.clock.add(position);
        twin.positions.emplace(position.stream, position.number);
      } else if (action < 16 && &twin != &other) {
        twin.clock.join(other.clock);
        twin.positions.insert(other.positions.begin(), other.positions.end());
      } else if (action == 16 && &twin != &twins.front()) { // the first is the host's, which only learns
        twin = other;
      } else if (action == 17) {
        twin.clock.forget(settled);
      } else if (action == 18) {
        twins.front().clock.settleInto(settled);
        for (const auto& [stream, number] : twins.front().positions)
          expected[stream] += number == expected[stream] + 1 ? 1U : 0U;
        ASSERT_EQ(settled, expected) << "seed " << seed << ", step " << step;
      }
      for (uint32_t stream = 0; step % 10 == 0 && stream < 60 * spread; stream += spread)
        for (uint64_t number = settled[stream] + 1; number <= numbers; ++number)
          ASSERT_EQ(twin.clock.includes({stream, number}), twin.positions.contains({stream, number}))
              << "seed " << seed << ", step " << step;
    }
  }
}

} // namespace
} // namespace zesim::base
