#include "proof/generate/cases.h"

#include "proof/generate/machines.h"
#include "proof/generate/sequences.h"
#include "proof/steps/scope.h"
#include "support/text.h"

#include <rapidcheck/Gen.h>
#include <rapidcheck/seq/Create.h>
#include <rapidcheck/seq/Transform.h>
#include <rapidcheck/shrink/Shrink.h>
#include <rapidcheck/shrinkable/Create.h>
#include <rapidcheck/shrinkable/Operations.h>

#include <algorithm>
#include <bit>

namespace zesim::proof {
namespace {

using Steps = std::vector<Step>;

/// rapidcheck's size is the most steps of a case. It cycles, so that every stretch of cases has short and long ones.
constexpr uint64_t leastSize = 4, mostSize = 40;

/// Drops the steps that have lost what they need, and fits the others to the machine.
Scenario repaired(Scenario scenario) {
  Scope scope;
  Steps kept;
  for (Step& step : scenario.steps) {
    if (!std::ranges::all_of(namesUsedBy(step.operation), [&](std::string_view name) { return scope.find(name); }))
      continue;
    for (Device* device : devicesIn(step.operation)) {
      if (scenario.machine.cards[device->card].properties.tiles == 1)
        device->tile.reset();
      else if (scope.start().flat)
        device->tile = device->tile.value_or(0);
    }
    if (auto* copy = std::get_if<Copy>(&step.operation))
      copy->size = std::min({copy->size, scope.find(copy->from)->size, scope.find(copy->to)->size});
    scope.apply(step.operation);
    kept.push_back(std::move(step));
  }
  scenario.steps = std::move(kept);
  return scenario;
}

Steps withoutCard(const Steps& steps, topology::CardIndex card) {
  Steps kept;
  for (Step step : steps) {
    if (auto* context = std::get_if<CreateContext>(&step.operation)) {
      std::erase_if(context->devices, [&](const Device& device) { return device.card == card; });
      if (context->devices.empty())
        continue;
    }
    const std::vector<Device*> devices = devicesIn(step.operation);
    if (std::ranges::count(devices, card, &Device::card) > 0)
      continue;
    for (Device* device : devices)
      device->card -= device->card > card ? 1 : 0;
    kept.push_back(std::move(step));
  }
  return kept;
}

/// Sizes shrink to a power of two, then by halves.
uint64_t smaller(uint64_t size) {
  return std::has_single_bit(size) ? std::max<uint64_t>(size / 2, 1) : std::bit_floor(size);
}

/// Some of these may equal the operation itself.
std::vector<Operation> simplerOperations(const Operation& operation) {
  std::vector<Operation> simpler;
  const auto add = [&]<class Kind>(const Kind& step) -> Kind& { return std::get<Kind>(simpler.emplace_back(step)); };
  std::visit(Overloaded{[&](const Start& step) {
                          add(step).mode = Mode::Default;
                          add(step).pooling = true;
                          add(step).flat = false;
                          add(step).stagingBytes.reset();
                        },
                        [&](const CreateContext& step) {
                          for (std::ptrdiff_t i = 0; step.devices.size() > 1 && i < std::ssize(step.devices); ++i) {
                            std::vector<Device>& devices = add(step).devices;
                            devices.erase(devices.begin() + i);
                          }
                        },
                        [&](const auto& step) {
                          if constexpr (requires { step.size; }) {
                            add(step).size = 1;
                            add(step).size = smaller(step.size);
                          }
                          if constexpr (requires { step.wait; })
                            add(step).wait = true;
                        }},
             operation);
  return simpler;
}

std::vector<Scenario> withSimplerParts(const Scenario& scenario) {
  std::vector<Scenario> simpler;
  for (SimplerMachine& candidate : simplerMachines(scenario.machine))
    simpler.push_back({std::move(candidate.machine),
                       candidate.removedCard ? withoutCard(scenario.steps, *candidate.removedCard) : scenario.steps});
  for (size_t index = 0; index < scenario.steps.size(); ++index) {
    const Step& step = scenario.steps[index];
    if (step.fault)
      simpler.emplace_back(scenario).steps[index].fault.reset();
    if (step.fault && step.fault->nth > 1)
      --simpler.emplace_back(scenario).steps[index].fault->nth;
    for (Operation& operation : simplerOperations(step.operation))
      if (operation != step.operation)
        simpler.emplace_back(scenario).steps[index].operation = std::move(operation);
  }
  return simpler;
}

rc::Seq<Scenario> simplerScenarios(const Scenario& scenario) {
  auto withFewerSteps =
      rc::seq::map(rc::shrink::removeChunks(scenario.steps),
                   [machine = scenario.machine](Steps steps) { return Scenario{machine, std::move(steps)}; });
  // Made only when no step can go: there are many for a large machine.
  auto withOtherChanges = rc::seq::mapcat(
      rc::seq::just(scenario), [](const Scenario& whole) { return rc::seq::fromContainer(withSimplerParts(whole)); });
  return rc::seq::map(rc::seq::concat(std::move(withFewerSteps), std::move(withOtherChanges)), &repaired);
}

/// Now and then memory really runs out, or the driver gives its first peer answer for both directions.
void addHardships(Dice& dice, topology::Topology& machine) {
  if (dice.percent(5))
    for (topology::Card& card : machine.cards)
      card.properties.memory = card.properties.maxAllocation = dice.between<uint64_t>(1, 64) * 64 * KiB;
  machine.quirks.symmetricPeerCache = dice.percent(4);
}

const rc::Gen<Scenario>& scenarios() {
  static const rc::Gen<Scenario> generator = [](const rc::Random& random, int size) {
    Dice dice(random);
    Scenario scenario{generateMachine(dice)};
    addHardships(dice, scenario.machine);
    const Start start = generateStart(dice);
    scenario.steps = generateSteps(dice, scenario.machine, start, static_cast<size_t>(size));
    return rc::shrinkable::shrinkRecur(std::move(scenario), &simplerScenarios);
  };
  return generator;
}

rc::Shrinkable<Scenario> shrinkableCase(uint64_t seed, uint64_t number) {
  const uint64_t size = leastSize + number % (mostSize - leastSize + 1);
  return scenarios()(rc::Random({seed, number, 0, 0}), static_cast<int>(size));
}

} // namespace

Scenario generateCase(uint64_t seed, uint64_t number) {
  return shrinkableCase(seed, number).value();
}

Scenario shrinkCase(uint64_t seed, uint64_t number, const std::function<bool(const Scenario&)>& stillFails) {
  return rc::shrinkable::findLocalMin(shrinkableCase(seed, number), stillFails).first;
}

} // namespace zesim::proof
