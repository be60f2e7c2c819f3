#include "adapter/core/callbacks.h"
#include "tests/adapter/rig.h"

#include <future>

namespace zesim::adapter::test {
namespace {

TEST(Threads, CopyWhileAnotherEnablesAndDisables) {
  Rig rig("one-way-ring", {.residency = ResidencyMode::Restricted, .stagingChunkBytes = 256});
  const auto shared = rig.queue(0, {.inOrder = false});
  {
    std::vector<std::jthread> threads;
    threads.emplace_back([&] {
      for (int round = 0; round < 50; ++round) {
        rig.residency().enable(rig.link(0, 1));
        rig.residency().disable(rig.link(0, 1));
      }
    });
    for (unsigned owner = 0; owner < 3; ++owner)
      threads.emplace_back([&, owner] {
        for (unsigned round = 0; round < 30; ++round) {
          const std::string data = sample(1000, owner + round);
          char* memory = rig.upload(owner, data);
          const auto buffer = make<Buffer>(*rig.context, data.size());
          const auto done = copy(*shared, Place(*buffer), Place(memory), {data.size()}, {.wantEvent = true});
          EXPECT_EQ(rig.read(*rig.queue(owner), Place(*buffer), data.size(), std::array{done.get()}), data);
          rig.context->memory().free(memory);
        }
      });
  }
  EXPECT_LE(rig.simulation.calls(Function::zeDeviceCanAccessPeer), 6U);
}

TEST(Threads, ACallbackRunsWhenItsCommandHasWithNoWaitFromTheProgram) {
  api::Simulation simulation(machine("single"));
  const std::string data = sample(100);
  std::string arrived(100, '?');
  std::promise<std::string> seen;
  {
    Adapter adapter(simulatedDriver(), {});
    Device* device = adapter.platforms().front()->devices().front().get();
    Queue queue(*make<Context>(std::vector{device}), *device);
    const auto done = copy(queue, Place(arrived.data()), Place(data.data()), {data.size()}, {.wantEvent = true});
    adapter.callbacks().whenComplete(*done, [&] { seen.set_value(arrived); });
    EXPECT_EQ(seen.get_future().get(), data);
  }
  expectClean(simulation);
}

} // namespace
} // namespace zesim::adapter::test
