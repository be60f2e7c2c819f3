#pragma once

#include "adapter/core/commands.h"
#include "mockdriver/api/simulation.h"

#include <gtest/gtest.h>

namespace zesim::adapter::test {

const Driver& simulatedDriver();

/// A ready name, or YAML if it has a colon. "version: 1" is implied.
topology::Topology machine(const std::string& text);

/// Fails the test if the machine has a finding other than `tolerated`, leaks included.
void expectClean(api::Simulation& simulation, std::optional<report::Rule> tolerated = {});

/// Bytes that differ from place to place and from seed to seed.
std::string sample(size_t size, unsigned seed = 0);

/// An adapter on a simulated machine, with one context over the first platform. In the end the machine must be clean.
class Rig {
public:
  explicit Rig(const std::string& topology, Options options = {},
               const report::Options& schedule = api::Simulation::withoutGrace(),
               const Driver& driver = simulatedDriver());
  ~Rig();

  Ref<Queue> queue(size_t device, QueueOptions options = {}) {
    return make<Queue>(*context, *devices[device], options);
  }
  char* allocate(size_t device, size_t size);
  /// Device memory that holds `bytes`.
  char* upload(size_t device, const std::string& bytes);
  std::string read(Queue& queue, const Place& from, size_t size, std::span<Event* const> after = {});

  Link link(size_t accessor, size_t owner) { return {Accessor(devices[accessor]), Owner(devices[owner])}; }
  Residency& residency() { return context->platform().residency(); }
  bool resident(const void* pointer, size_t device) {
    return simulation.isResident(pointer, devices[device]->handle());
  }

  api::Simulation simulation;
  std::vector<std::string> warnings;
  std::optional<report::Rule> tolerated;
  Adapter adapter;
  std::vector<Device*> devices;
  Ref<Context> context;
};

/// The error that `action` throws. Fails the test if there is none.
Error errorOf(const std::function<void()>& action);

} // namespace zesim::adapter::test
