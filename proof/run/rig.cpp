#include "proof/run/rig.h"

#include "mockdriver/api/simulation.h"

#include <algorithm>
#include <numeric>

namespace zesim::proof {
namespace {

report::Options optionsFor(const Start& start, bool stacks = false) {
  report::Options options = api::Simulation::withoutGrace();
  options.hierarchy = start.flat ? report::Hierarchy::Flat : report::Hierarchy::Composite;
  options.kernelRaces = true;
  options.stacks = stacks;
  return options;
}

void requireSameDevices(bool same) {
  if (!same)
    throw Violation{Invariant::Answer, "other devices", "the adapter does not list the machine's devices"};
}

} // namespace

std::unique_ptr<api::Simulation> simulateUnder(const Runtime& runtime, const topology::Topology& machine,
                                               const Start& start) {
  const auto make =
      reinterpret_cast<decltype(&zesimNewSimulation)>(openLibrary(runtime.simulator)("zesimNewSimulation"));
  if (!make)
    throw SetupError(runtime.simulator + " is of another build of zesim");
  return std::unique_ptr<api::Simulation>(make(machine, optionsFor(start, runtime.withStacks)));
}

const Driver& simulatorDriver() {
  static const Driver driver = Driver::resolve(api::findEntryPoint);
  return driver;
}

Rig::Rig(const topology::Topology& machine, const Subject& subject, const Start& start)
    : tap_(subject.profile.promises) {
  try {
    startClient(machine, subject, start);
    findDevices(machine, start.flat);
  } catch (const CallFailed& failure) {
    throw Violation{Invariant::Result, failure.name, "listing the devices gave " + failure.name};
  }
}

Rig::~Rig() = default;

void Rig::startClient(const topology::Topology& machine, const Subject& subject, const Start& start) {
  if (!subject.runtime) {
    if (!subject.installed)
      simulation_ = std::make_unique<api::Simulation>(machine, optionsFor(start));
    client_ = makeOwnClient(tap_.interpose(subject.installed ? *subject.installed : simulatorDriver()), start);
    return;
  }
  loadRuntime(*subject.runtime, start);
  if (!subject.runtime->simulator.empty())
    simulation_ = simulateUnder(*subject.runtime, machine, start);
  const Lookup find = openLibrary(loaderName);
  const Driver levelZero = Driver::resolve(find);
  if (const ze_result_t result = levelZero.zeInit(ZE_INIT_FLAG_GPU_ONLY); result != ZE_RESULT_SUCCESS)
    throw SetupError("zeInit returned " + std::string(resultName(result)));
  tap_.trace(find, [this](Function function, ze_result_t result) { simulation_->failCall(function, 1, result); });
  client_ = startRuntime(*subject.runtime, levelZero);
}

void Rig::stop() {
  client_->stop();
  client_.reset();
}

void Rig::findDevices(const topology::Topology& machine, bool flat) {
  std::vector<topology::CardIndex> order(machine.cards.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](topology::CardIndex card) { return std::pair(machine.cards[card].driver, card); });

  const std::vector<Client::Handle> listed = client_->devices();
  size_t taken = 0;
  const auto next = [&] {
    requireSameDevices(taken < listed.size());
    return listed[taken++];
  };
  for (const topology::CardIndex card : order) {
    const uint32_t tiles = machine.cards[card].properties.tiles;
    if (tiles == 1) {
      add({card}, next());
    } else if (flat) {
      for (uint32_t tile = 0; tile < tiles; ++tile)
        add({card, tile}, next());
    } else {
      add({card}, next());
      const std::vector<Client::Handle> handles = client_->tiles(handleOf({card}));
      requireSameDevices(handles.size() == tiles);
      for (uint32_t tile = 0; tile < tiles; ++tile)
        add({card, tile}, handles[tile]);
    }
  }
  requireSameDevices(taken == listed.size());
}

void Rig::add(const Device& device, Client::Handle handle) {
  devices_.emplace_back(device, handle);
  tap_.nameDevice(client_->nativeDevice(handle), device);
}

Client::Handle Rig::handleOf(const Device& device) const {
  return std::ranges::find(devices_, device, &std::pair<Device, Client::Handle>::first)->second;
}

} // namespace zesim::proof
