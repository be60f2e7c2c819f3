#include "proof/oracle/promises.h"

#include "proof/oracle/obligations.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::proof::promises {
namespace {

using std::ranges::any_of;

bool needsAnswer(const World& world, const Operation& operation, const PeerPair& pair) {
  if (const auto* allocate = as<Allocate>(operation))
    return allocate->kind == MemoryKind::Device && !world.restricted() && pair.owner == allocate->device &&
           world.scope.lists(allocate->context, pair.accessor);
  if (const auto* use = as<BufferUse>(operation))
    return pair.accessor.card == use->device.card || pair.owner.card == use->device.card;
  if (as<Copy>(operation) || as<Fill>(operation))
    return std::ranges::count(world.linksOf(operation), pair) > 0;
  if (as<Query>(operation) || (as<Enable>(operation) && world.restricted()))
    return pair == *as<PeerPair>(operation);
  return as<Threads>(operation) != nullptr;
}

Result resultOfSwitch(const World& world, const PeerPair& pair, bool enable, Result seen) {
  if (!world.restricted())
    return Result::Success;
  if (pair.accessor == pair.owner || world.enabled.has(pair) == enable)
    return Result::InvalidOperation;
  if (enable &&
      (!world.links.mayBePresent(pair) || (world.links.mayBeMissing(pair) && seen == Result::InvalidOperation)))
    return Result::InvalidOperation;
  return Result::Success;
}

/// Where more than one result is right, and `seen` is among them, that is the one.
Result resultWithSoundDriver(const World& world, const Operation& operation, Result seen) {
  if (const auto* allocate = as<Allocate>(operation);
      allocate && seen == Result::InvalidUsmSize && world.isOversized(*allocate))
    return seen;
  if (as<Query>(operation))
    return Result::Success;
  if (world.scope.mixesDevices(world.machine, operation))
    return Result::InvalidDevice;
  const auto* pair = as<PeerPair>(operation);
  return pair ? resultOfSwitch(world, *pair, as<Enable>(operation) != nullptr, seen) : Result::Success;
}

/// Whether the driver's failure may become the step's. That of a lying link may not, unless the program enabled it.
bool mayPassOn(const World& world, const Operation& operation, const DriverFailure& failure) {
  if (failure.injected || allocates(failure.function) || mayFailByItself(world.machine, failure))
    return true;
  const auto enabledLieInto = [&](const Device& owner) {
    return any_of(world.enabled.pairs(), [&](const PeerPair& pair) {
      return pair.owner.card == owner.card && world.scope.admits(world.scope.contextOf(operation), pair.accessor) &&
             world.links.refuses(pair);
    });
  };
  if (const auto* enable = as<Enable>(operation))
    return world.restricted() && world.links.refuses(*enable);
  if (const auto* allocate = as<Allocate>(operation))
    return allocate->kind == MemoryKind::Device && enabledLieInto(allocate->device);
  const auto* use = as<BufferUse>(operation);
  return use && enabledLieInto(use->device);
}

} // namespace

void judgeQuestion(const World& world, const Operation& operation, const Question& question, bool isNew,
                   Violations& violations) {
  const auto complain = [&](std::string symptom, std::string_view why) {
    violations.push_back({Invariant::Caching, std::move(symptom),
                          fmt::format("{} was asked about {}, {}", functionName(question.function),
                                      world.describe(question.pair), why)});
  };
  if (!needsAnswer(world, operation, question.pair))
    complain("asked needlessly", "which this step has no need to know");
  else if (!isNew)
    complain("asked again", "which it had answered before");
}

void judgeResult(const World& world, const Operation& operation, const Reply& reply,
                 const std::vector<DriverFailure>& failures, Violations& violations) {
  const Result seen = reply.result(), expected = resultWithSoundDriver(world, operation, seen);
  // A fault can also keep the adapter from finding out that a link lies.
  const bool injected = any_of(failures, &DriverFailure::injected);
  const auto explains = [&](const DriverFailure& failure) {
    return resultFor(failure.result) == seen && (injected || mayPassOn(world, operation, failure));
  };
  if (seen != expected && !any_of(failures, explains))
    violations.push_back(wrongResult(reply, expected));
}

void judgeKnowledgeOfLinks(World& world, const Operation& operation, const Reply& reply, Violations& violations) {
  if (const auto* allocate = as<Allocate>(operation);
      allocate && allocate->kind == MemoryKind::Device && !world.restricted())
    for (const Device& accessor : world.scope.at(allocate->context).devices)
      world.links.condemn({accessor, allocate->device});

  const auto* query = as<Query>(operation);
  if (!query)
    return;
  const Answer& answer = reply.answer;
  const bool present = world.links.mayBePresent(*query) && !(world.links.mayBeMissing(*query) && answer.access == 0);
  const int access = present ? 1 : 0, atomics = present && world.links.atomics(*query) ? 1 : 0;
  if (answer.access != access)
    violations.push_back(wrongAnswer(world, *query, "access", answer.access, access));
  if (answer.atomics != atomics)
    violations.push_back(wrongAnswer(world, *query, "atomics", answer.atomics, atomics));
  if (!answer.announced)
    violations.push_back({Invariant::Answer, "not announced", "the device does not announce the usm-p2p extension"});
  if (!present)
    world.links.condemn(*query);
}

void judgeBlocks(const World& world, const Operation& operation, const Reply& reply, const Traffic& traffic,
                 size_t blocksBefore, Violations& violations) {
  // A buffer may keep the place that was made for it.
  if (reply.failure && traffic.blocks.size() > blocksBefore && !as<BufferUse>(operation))
    violations.push_back({Invariant::Leak, "device memory", "the call failed, and left device memory behind"});
  for (const Block& block : traffic.blocks)
    for (const std::string& name : block.allocations)
      if (world.scope.at(name).devices.front() != block.owner)
        violations.push_back({Invariant::Residency, "misplaced", name + " does not lie in memory of its device"});
}

} // namespace zesim::proof::promises
