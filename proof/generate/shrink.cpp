#include "proof/generate/cases.h"

#include "proof/generate/machines.h"
#include "proof/steps/scenario_file.h"
#include "proof/steps/scope.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace zesim::proof {
namespace {

using Steps = std::vector<Step>;

/// Whether the operation's sizes fit its memory, once those that can be cut are cut.
bool fitSizes(const Scope& scope, Operation& operation) {
  if (auto* part = as<BufferPart>(operation)) {
    const uint64_t whole = scope.at(part->name).size;
    part->offset = std::min(part->offset, whole - 1);
    part->size = std::min(part->size, whole - part->offset);
  }
  for (const Operand& end : {sourceOf(operation), targetOf(operation)}) {
    if (end.name.empty() || end.region.reach() <= scope.at(end.name).size)
      continue;
    if (end.region.rows > 1)
      return false;
    std::visit(
        [&](auto& step) {
          if constexpr (requires { step.to; })
            step.size = std::min(step.size, scope.at(end.name).size);
        },
        operation);
  }
  const auto* fill = as<Fill>(operation);
  return !fill || fill->size % fill->pattern == 0;
}

/// Drops the steps that have lost what they need, and fits the others to the machine.
Steps repaired(const topology::Topology& machine, const Profile& profile, Scope scope, Steps steps) {
  const auto exists = [&](std::string_view name) { return scope.find(name) != nullptr; };
  Steps kept;
  for (Step& step : steps) {
    Submission* on = submissionOf(step.operation);
    if (on)
      std::erase_if(on->after, std::not_fn(exists));
    if (auto* threads = as<Threads>(step.operation))
      if ((threads->steps = repaired(machine, profile, scope.sharedWithThreads(), std::move(threads->steps))).empty())
        continue;
    if (!std::ranges::all_of(namesUsedBy(step.operation), exists) || !fitSizes(scope, step.operation))
      continue;
    for (Device* device : devicesIn(step.operation)) {
      if (machine.cards[device->card].properties.tiles == 1)
        device->tile.reset();
      else if (scope.start().flat)
        device->tile = device->tile.value_or(0);
    }
    if (on && !on->queue.empty())
      on->device = scope.at(on->queue).devices.front();
    if (auto* context = as<CreateContext>(step.operation); context && !profile.promises) {
      std::vector<Device> distinct;
      std::ranges::copy_if(context->devices, std::back_inserter(distinct),
                           [&](const Device& device) { return std::ranges::count(distinct, device) == 0; });
      context->devices = std::move(distinct);
    }
    if (!profile.promises && scope.mixesDevices(machine, step.operation))
      continue;
    scope.apply(step.operation);
    kept.push_back(std::move(step));
  }
  return kept;
}

/// The steps that named the card go too or, if there is an heir, name that.
Steps withoutCard(const Steps& steps, topology::CardIndex card, std::optional<topology::CardIndex> heir) {
  Steps kept;
  for (Step step : steps) {
    if (auto* threads = as<Threads>(step.operation))
      threads->steps = withoutCard(threads->steps, card, heir);
    if (auto* context = as<CreateContext>(step.operation); context && !heir)
      if (std::erase_if(context->devices, [&](const Device& device) { return device.card == card; });
          context->devices.empty())
        continue;
    const std::vector<Device*> devices = devicesIn(step.operation);
    if (!heir && std::ranges::count(devices, card, &Device::card) > 0)
      continue;
    for (Device* device : devices) {
      *device = device->card == card ? Device{*heir} : *device;
      device->card -= device->card > card ? 1 : 0;
    }
    kept.push_back(std::move(step));
  }
  return kept;
}

/// Sizes shrink to a power of two, then by halves.
uint64_t smaller(uint64_t size) {
  return std::has_single_bit(size) ? std::max<uint64_t>(size / 2, 1) : std::bit_floor(size);
}

std::vector<Steps> withoutOneStep(const Steps& steps) {
  std::vector<Steps> fewer;
  for (std::ptrdiff_t index = std::ssize(steps) - 1; index >= 0; --index) {
    Steps& rest = fewer.emplace_back(steps);
    rest.erase(rest.begin() + index);
  }
  return fewer;
}

std::vector<Steps> withOneSimplerStep(const Steps& steps);

/// Some of these may equal the operation itself.
std::vector<Operation> simplerOperations(const Operation& operation) {
  std::vector<Operation> simpler;
  std::visit(
      [&]<class Kind>(const Kind& step) {
        const auto add = [&]() -> Kind& { return std::get<Kind>(simpler.emplace_back(step)); };
        if constexpr (std::is_same_v<Kind, Start>) {
          add().mode = Mode::Default;
          add().pooling = true;
          add().flat = false;
          add().stagingBytes.reset();
        } else if constexpr (std::is_same_v<Kind, CreateContext>) {
          for (std::ptrdiff_t index = 0; step.devices.size() > 1 && index < std::ssize(step.devices); ++index) {
            std::vector<Device>& devices = add().devices;
            devices.erase(devices.begin() + index);
          }
        } else if constexpr (std::is_same_v<Kind, Threads>) {
          // Their count and rounds stay: with fewer, a race would show less often.
          for (const auto& simplify : {withoutOneStep, withOneSimplerStep})
            for (Steps& steps : simplify(step.steps))
              add().steps = std::move(steps);
        } else if constexpr (std::is_same_v<Kind, Copy>) {
          simpler.emplace_back(Copy{step.from, step.to, step.on, step.size});
        } else if constexpr (std::is_same_v<Kind, Fill>) {
          simpler.emplace_back(Fill{step.to, step.on, step.size, step.pattern});
          add().pattern = 1;
        } else if constexpr (std::is_same_v<Kind, Launch>) {
          add().stored = false;
        } else if constexpr (std::is_same_v<Kind, CreateQueue>) {
          add().inOrder = true;
        } else if constexpr (std::is_same_v<Kind, Allocate>) {
          add().kind = MemoryKind::Device;
          add().async = false;
        } else if constexpr (std::is_same_v<Kind, Map>) {
          add().write = false;
        }
        if constexpr (requires { step.size; })
          for (const uint64_t size : {uint64_t{1}, uint64_t{2}, smaller(step.size)})
            add().size = std::min(size, step.size);
        if constexpr (requires { step.offset; })
          add().offset = 0;
        if constexpr (requires { step.on; }) {
          add().on.event.clear();
          add().on.wait = true;
          add().on.graph = false;
          if constexpr (requires { step.to; })
            add().on.queue.clear();
          for (const std::string& event : step.on.after)
            std::erase(add().on.after, event);
        }
      },
      operation);
  return simpler;
}

std::vector<Steps> withOneSimplerStep(const Steps& steps) {
  std::vector<Steps> simpler;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (step.fault)
      simpler.emplace_back(steps)[index].fault.reset();
    if (step.fault && step.fault->nth > 1)
      --simpler.emplace_back(steps)[index].fault->nth;
    for (Operation& operation : simplerOperations(step.operation))
      if (operation != step.operation)
        simpler.emplace_back(steps)[index].operation = std::move(operation);
  }
  return simpler;
}

template <std::vector<Steps> (*simplify)(const Steps&)>
std::vector<Scenario> onSameMachine(const Scenario& scenario) {
  std::vector<Scenario> simpler;
  for (Steps& steps : simplify(scenario.steps))
    simpler.push_back({scenario.machine, std::move(steps)});
  return simpler;
}

std::vector<Scenario> onSimplerMachines(const Scenario& scenario) {
  constexpr size_t mostCardsToMerge = 4;
  const size_t cards = scenario.machine.cards.size();
  std::vector<Scenario> simpler;
  for (const auto& [machine, removed] : simplerMachines(scenario.machine)) {
    simpler.push_back({machine, removed ? withoutCard(scenario.steps, *removed, {}) : scenario.steps});
    for (topology::CardIndex heir = 0; removed && cards <= mostCardsToMerge && heir < cards; ++heir)
      if (heir != *removed)
        simpler.push_back({machine, withoutCard(scenario.steps, *removed, heir)});
  }
  return simpler;
}

/// The last step, and those that make or use what it needs. Most faults need no other.
std::vector<Steps> onlyWhatLastStepNeeds(const Steps& steps) {
  std::vector<Steps> slices;
  for (const bool withUsers : {false, true}) {
    std::set<std::string_view> needed;
    Steps& kept = slices.emplace_back();
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      const std::vector<std::string_view> used = namesUsedBy(step->operation);
      const auto isNeeded = [&](std::string_view name) { return needed.contains(name); };
      const bool usesMemory = submissionOf(step->operation) || as<BufferUse>(step->operation);
      if (kept.empty() || as<Start>(step->operation) || isNeeded(nameMadeBy(step->operation)) ||
          (withUsers && usesMemory && std::ranges::any_of(used, isNeeded))) {
        kept.insert(kept.begin(), *step);
        needed.insert(used.begin(), used.end());
      }
    }
  }
  return slices;
}

/// All sizes at once.
std::vector<Steps> withLeastSizes(const Steps& steps) {
  Steps least = steps;
  for (Step& step : least)
    std::visit(
        []<class Kind>(Kind& operation) {
          if constexpr (std::is_same_v<Kind, Threads>)
            operation.steps = withLeastSizes(operation.steps).front();
          else if constexpr (requires { operation.size; })
            operation.size = 1;
        },
        step.operation);
  return {least};
}

} // namespace

/// Each try costs a process. So a pass goes on from where it succeeded, where rapidcheck's would start again.
Scenario shrinkCase(Scenario scenario, const Profile& profile, const std::function<bool(const Scenario&)>& stillFails) {
  std::set<std::string> tried = {writeScenario(scenario)};
  for (bool shrunk = true; std::exchange(shrunk, false);) {
    for (const auto pass : {onSameMachine<onlyWhatLastStepNeeds>, onSameMachine<withoutOneStep>, onSimplerMachines,
                            onSameMachine<withLeastSizes>, onSameMachine<withOneSimplerStep>}) {
      std::vector<Scenario> candidates = pass(scenario);
      for (size_t index = 0; index < candidates.size();) {
        Scenario& candidate = candidates[index];
        candidate.steps = repaired(candidate.machine, profile, {}, std::move(candidate.steps));
        if (!candidate.steps.empty() && tried.insert(writeScenario(candidate)).second && stillFails(candidate)) {
          scenario = std::move(candidate);
          candidates = pass(scenario);
          shrunk = true;
        } else {
          ++index;
        }
      }
    }
  }
  return scenario;
}

} // namespace zesim::proof
