#include "mockdriver/base/lock.h"
#include "mockdriver/node/ledger.h"

#include <gtest/gtest.h>

namespace zesim::node {
namespace {

topology::Topology oneCard() {
  topology::Topology topology;
  topology::Properties& properties = topology.cards.emplace_back().properties;
  properties.tiles = 4;
  properties.memory = 100;
  return topology;
}

std::vector<uint64_t> bytesByTile(const Ledger& ledger) {
  return {ledger.bytesInUse(0, 0), ledger.bytesInUse(0, 1), ledger.bytesInUse(0, 2), ledger.bytesInUse(0, 3)};
}

TEST(Ledger, AChargeIsSpreadOverItsTilesUntilItEnds) {
  Ledger ledger(oneCard());
  {
    Charge charge(ledger, {0, std::array{0U, 2U, 3U}}, 32);
    EXPECT_EQ(ledger.ownBytesInUse(0), 0);
    EXPECT_TRUE(charge.back());
    EXPECT_EQ(bytesByTile(ledger), (std::vector<uint64_t>{11, 0, 11, 10}));
    EXPECT_EQ(ledger.ownBytesPromised(0), 0);
  }
  EXPECT_EQ(ledger.ownBytesInUse(0), 0);
}

TEST(Ledger, OneFullTileLeavesAPromiseAsItWas) {
  Ledger ledger(oneCard());
  Charge full(ledger, {0, std::array{1U}}, 100);
  EXPECT_TRUE(full.back());
  {
    Charge spread(ledger, {0, std::array{0U, 1U}}, 2);
    EXPECT_FALSE(spread.back());
    EXPECT_EQ(ledger.ownBytesPromised(0), 2);
  }
  EXPECT_EQ(bytesByTile(ledger), (std::vector<uint64_t>{0, 100, 0, 0}));
  EXPECT_EQ(ledger.ownBytesPromised(0), 0);
}

TEST(AssertionDeathTest, NamesItsConditionAndPlace) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  base::Lock lock;
  {
    const base::Locked locked(lock);
    EXPECT_FALSE(lock.without([&] { return lock.isHeld(); }));
    EXPECT_TRUE(lock.isHeld());
  }
  EXPECT_DEATH(lock.assertHeld(), "zesim: an assertion failed inside the simulator: isHeld\\(\\) \\(lock.h:[0-9]+\\)");
}

} // namespace
} // namespace zesim::node
