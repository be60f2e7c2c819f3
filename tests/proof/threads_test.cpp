// Threads share two contexts, and allocate, copy, query, enable and disable at once. The order of their steps is
// unknown, so the model judges what holds whatever the order was.

#include "mockdriver/api/simulation.h"
#include "proof/generate/machines.h"
#include "proof/oracle/oracle.h"
#include "proof/run/rig.h"
#include "proof/run/runner.h"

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

report::Options flatOptions() {
  report::Options options = api::Simulation::withoutGrace();
  options.hierarchy = report::Hierarchy::Flat;
  return options;
}

class Crowd {
public:
  Crowd(uint64_t seed, Mode mode)
      : seed_(seed), mode_(mode), machine_(oneDriverMachine(seed)), devices_(devicesOf(machine_, true)),
        links_(machine_), simulation_(machine_, flatOptions()),
        rig_(machine_, simulatorDriver(), {.mode = mode, .flat = true, .stagingBytes = 512}),
        switchedOn_(devices_.size() * devices_.size()) {}

  void check() {
    Coverage unwanted{};
    Oracle model(machine_, mode_, unwanted);
    for (const char* name : {"first", "second"}) {
      std::vector<Handle> handles(devices_.size());
      std::ranges::transform(devices_, handles.begin(), [&](const Device& device) { return rig_.handleOf(device); });
      rig_.tap().nameContexts(name);
      contexts_.push_back(client().createContext(handles));
      model.judge(CreateContext{name, devices_}, {});
    }
    {
      std::vector<std::jthread> threads(threadCount);
      for (size_t i = 0; i < threadCount; ++i)
        threads[i] = std::jthread([this, i] { act(Dice(rc::Random({seed_, i, 0, 0}))); });
    }
    judge(model);

    for (Handle context : contexts_)
      client().releaseContext(context);
    rig_.stop();
    simulation_.checkLeaks();
    for (const report::Finding& finding : simulation_.findings())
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
    Handle queue = client().createQueue(context, near);
    void* from = client().allocate(context, far, dice.percent(20) ? 3 * MiB : copiedBytes);
    void* to = client().allocate(context, near, copiedBytes);
    std::vector<uint8_t> sent(copiedBytes), received(copiedBytes);
    std::iota(sent.begin(), sent.end(), dice.below<uint8_t>(255));
    client().copy(queue, from, sent.data(), copiedBytes, false);
    client().copy(queue, to, from, copiedBytes, false);
    std::this_thread::yield();
    client().copy(queue, received.data(), to, copiedBytes, true);
    EXPECT_EQ(received, sent);
    client().free(context, from);
    client().free(context, to);
    client().releaseQueue(queue);
  }

  /// The pools still hold memory, which must be resident as the pairs that ended up enabled demand.
  void judge(Oracle& model) {
    for (size_t index = 0; mode_ == Mode::Restricted && index < switchedOn_.size(); ++index) {
      ASSERT_TRUE(switchedOn_[index] == 0 || switchedOn_[index] == 1) << "enable and disable did not alternate";
      if (switchedOn_[index] == 1)
        model.judge(Enable{pairAt(index)}, {});
    }
    Outcome seen = rig_.tap().take();
    for (const Question& question : seen.questions)
      EXPECT_TRUE(links_.hear(question)) << "a question was asked twice";
    ASSERT_FALSE(seen.blocks.empty());
    for (const api::Simulation::LiveAllocation& allocation : simulation_.allocations())
      if (const auto block = std::ranges::find(seen.blocks, allocation.base, &Block::base); block != seen.blocks.end())
        block->peers = allocation.residentPeers;
    model.judge(Start{}, {.blocks = seen.blocks});
  }

  uint64_t seed_;
  Mode mode_;
  topology::Topology machine_;
  std::vector<Device> devices_;
  LinkModel links_;
  api::Simulation simulation_;
  Rig rig_;
  std::vector<Handle> contexts_;
  std::vector<std::atomic<int>> switchedOn_; ///< for each pair, enables less disables that succeeded
};

void checkCrowds(Mode mode) {
  for (uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    try {
      Crowd(seed, mode).check();
    } catch (const Violation& violation) {
      FAIL() << describe(violation);
    }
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
