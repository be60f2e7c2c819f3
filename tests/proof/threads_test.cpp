// Threads share two contexts, and allocate, copy, query, enable and disable at once. The order of their steps is
// unknown, so the oracle judges what holds whatever the order was.

#include "mockdriver/api/simulation.h"
#include "proof/generate/machines.h"
#include "proof/oracle/oracle.h"
#include "proof/run/rig.h"
#include "support/text.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

namespace zesim::proof {
namespace {

using Handle = Client::Handle;

constexpr size_t threadCount = 4;
constexpr int stepsOfEachThread = 60;
constexpr size_t copiedBytes = 1500;

topology::Topology oneDriverMachine(uint64_t seed) {
  Dice dice{rc::Random(seed)};
  topology::Topology machine = generateMachine(dice, {.leastCards = 2, .mostCards = 3, .lyingLinks = false});
  for (topology::Card& card : machine.cards)
    card.driver = 0;
  return machine;
}

void expectRight(Oracle& oracle, const Operation& operation, const Traffic& traffic = {}) {
  for (const Violation& violation : oracle.judge(operation, {}, {}, traffic))
    ADD_FAILURE() << describe(violation);
}

class Crowd {
public:
  Crowd(uint64_t seed, Mode mode)
      : seed_(seed), mode_(mode), machine_(oneDriverMachine(seed)), devices_(devicesOf(machine_, true)),
        links_(machine_), rig_(machine_, {}, {.mode = mode, .flat = true, .stagingBytes = 512}),
        switchedOn_(devices_.size() * devices_.size()) {}

  void check() {
    Coverage unwanted{};
    Oracle oracle(machine_, {.mode = mode_, .flat = true}, {}, unwanted);
    for (const char* name : {"first", "second"}) {
      std::vector<Handle> handles(devices_.size());
      std::ranges::transform(devices_, handles.begin(), [&](const Device& device) { return rig_.handleOf(device); });
      rig_.tap().actIn(name);
      contexts_.push_back(client().createContext(handles));
      expectRight(oracle, CreateContext{name, devices_});
    }
    {
      std::vector<std::jthread> threads(threadCount);
      for (size_t i = 0; i < threadCount; ++i)
        threads[i] = std::jthread([this, i] { act(Dice(rc::Random({seed_, i, 0, 0}))); });
    }
    judge(oracle);

    for (Handle context : contexts_)
      client().releaseContext(context);
    rig_.stop();
    rig_.simulation()->checkLeaks();
    for (const report::Finding& finding : rig_.simulation()->findings())
      ADD_FAILURE() << report::render(finding, false);
  }

private:
  Client& client() { return rig_.client(); }
  PeerPair pairAt(size_t index) const { return {devices_[index / devices_.size()], devices_[index % devices_.size()]}; }

  void act(Dice dice) {
    for (int step = 0; step < stepsOfEachThread; ++step) {
      const size_t index = dice.below(switchedOn_.size());
      const PeerPair pair = pairAt(index);
      const Accessor accessor(rig_.handleOf(pair.accessor));
      const Owner owner(rig_.handleOf(pair.owner));
      if (dice.percent(40)) {
        copy(dice, accessor.device, owner.device);
      } else if (dice.percent(25)) {
        EXPECT_EQ(client().query(accessor, owner).access, links_.claimed(pair) ? 1 : 0);
      } else {
        try {
          const bool enable = dice.percent(60);
          enable ? client().enable(accessor, owner) : client().disable(accessor, owner);
          switchedOn_[index] += enable ? 1 : -1;
        } catch (const CallFailed& failure) {
          EXPECT_TRUE(failure.result == Result::InvalidOperation && mode_ == Mode::Restricted);
        }
      }
    }
  }

  void copy(Dice& dice, Handle near, Handle far) {
    Handle context = dice.pick(contexts_);
    Handle queue = client().createQueue(context, near, true);
    void* from = client().allocate(context, MemoryKind::Device, far, dice.percent(20) ? 3 * MiB : copiedBytes);
    void* to = client().allocate(context, MemoryKind::Device, near, copiedBytes);
    std::vector<uint8_t> sent(copiedBytes), received(copiedBytes);
    std::iota(sent.begin(), sent.end(), dice.below<uint8_t>(255));
    const Region region{copiedBytes};
    client().copy({queue}, from, region, sent.data(), region);
    client().copy({queue}, to, region, from, region);
    std::this_thread::yield();
    client().download(queue, received, to);
    EXPECT_EQ(received, sent);
    client().free(context, from);
    client().free(context, to);
    client().releaseQueue(queue);
  }

  /// The pools still hold memory, which must be resident as the pairs that ended up enabled demand.
  void judge(Oracle& oracle) {
    for (size_t index = 0; mode_ == Mode::Restricted && index < switchedOn_.size(); ++index) {
      ASSERT_TRUE(switchedOn_[index] == 0 || switchedOn_[index] == 1) << "enable and disable did not alternate";
      if (switchedOn_[index] == 1)
        expectRight(oracle, Enable{pairAt(index)});
    }
    Traffic seen = rig_.tap().take();
    for (const Question& question : seen.questions)
      EXPECT_TRUE(links_.hear(question)) << "a question was asked twice";
    ASSERT_FALSE(seen.blocks.empty());
    for (const api::Simulation::LiveAllocation& allocation : rig_.simulation()->allocations())
      if (const auto block = std::ranges::find(seen.blocks, allocation.base, &Block::base); block != seen.blocks.end())
        block->peers = allocation.residentPeers;
    expectRight(oracle, Threads{}, {.blocks = seen.blocks});
  }

  uint64_t seed_;
  Mode mode_;
  topology::Topology machine_;
  std::vector<Device> devices_;
  LinkModel links_;
  Rig rig_;
  std::vector<Handle> contexts_;
  std::vector<std::atomic<int>> switchedOn_; ///< for each pair, enables less disables that succeeded
};

void checkCrowds(Mode mode) {
  for (uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    Crowd(seed, mode).check();
  }
}

TEST(PropertiesOnThreads, HoldInDefaultMode) {
  checkCrowds(Mode::Default);
}

TEST(PropertiesOnThreads, HoldInRestrictedMode) {
  checkCrowds(Mode::Restricted);
}

} // namespace
} // namespace zesim::proof
