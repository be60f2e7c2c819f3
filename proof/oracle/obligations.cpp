#include "proof/oracle/obligations.h"

#include "mockdriver/topology/catalogue.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace zesim::proof {
namespace {

using std::ranges::any_of;

/// SYCL answers for a device and itself, so no adapter is asked; and a card is not apart from its tile.
bool arePeers(const PeerPair& pair) {
  return pair.accessor.card != pair.owner.card ||
         (pair.accessor.tile && pair.owner.tile && pair.accessor.tile != pair.owner.tile);
}

/// Whether the specification has the operation succeed on a sound driver.
bool isLegal(const World& world, const Operation& operation) {
  if (world.scope.mixesDevices(world.machine, operation))
    return false;
  if (const auto* allocate = as<Allocate>(operation))
    return !world.isOversized(*allocate);
  const auto* pair = as<PeerPair>(operation);
  if (!pair)
    return true;
  if (!arePeers(*pair) || as<Query>(operation))
    return arePeers(*pair);
  if (as<Disable>(operation))
    return world.links.works(*pair) && (world.enabled.has(*pair) || world.enabledToNoEffect.has(*pair));
  return world.links.works(*pair) && !world.enabled.has(*pair);
}

/// Whether the driver failed through no mistake of the adapter's.
bool excuses(const World& world, const DriverFailure& failure) {
  const bool exhausted =
      failure.result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY || failure.result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  return failure.injected || (allocates(failure.function) && exhausted) || mayFailByItself(world.machine, failure) ||
         world.links.anyRefuses();
}

void judgeAnswer(const World& world, const Query& query, const Answer& answer, Violations& violations) {
  for (const std::string& breach : answer.breaches)
    violations.push_back({Invariant::Answer, breach, "the answer to a peer query is not an int: " + breach});
  // An adapter may have found out that a link refuses.
  const bool present = world.links.claimed(query) && !(world.links.refuses(query) && answer.access == 0);
  const int access = present ? 1 : 0, atomics = present && world.links.atomics(query) ? 1 : 0;
  if (answer.access != access)
    violations.push_back(wrongAnswer(world, query, "access", answer.access, access));
  // Between two questions, another thread can find that out.
  if (answer.atomics != atomics && !(world.links.refuses(query) && answer.atomics == 0))
    violations.push_back(wrongAnswer(world, query, "atomics", answer.atomics, atomics));
}

std::string describe(const Damage& damage) {
  const std::string_view action = actionNames()[damage.operation.index()];
  const std::string_view from = sourceOf(damage.operation).name, to = targetOf(damage.operation).name;
  if (const auto* use = as<BufferUse>(damage.operation))
    return fmt::format("byte {} of the buffer {} is wrong at the {}", damage.offset, use->name, action);
  return fmt::format("byte {} is wrong after the {} {}", damage.offset, action,
                     from.empty() ? fmt::format("of {}", to) : fmt::format("from {} to {}", from, to));
}

std::string describe(const World& world, const Block& block) {
  return fmt::format("{} ({} of {} in context {})",
                     block.allocations.empty() ? "a block of device memory" : block.allocations.front(),
                     formatBytes(block.size), topology::endpointName(world.machine, block.owner), block.context);
}

std::optional<Violation> judgeResidency(const World& world, const Block& block) {
  const auto expected = world.peersOf(block.context, block.owner);
  if (block.peers == expected)
    return std::nullopt;
  return Violation{Invariant::Residency,
                   std::ranges::includes(expected, block.peers) ? "missing on a peer" : "on a wrong peer",
                   fmt::format("{} is resident on the peers {}, not {}", describe(world, block),
                               describeCards(world.machine, block.peers), describeCards(world.machine, expected))};
}

} // namespace

bool mayFailByItself(const topology::Topology& machine, const DriverFailure& failure) {
  return !machine.faults.calls.empty() || !machine.faults.devices.empty() || machine.quirks.peerResidencyBudget ||
         machine.quirks.deferredBacking ||
         (failure.result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY &&
          any_of(machine.cards, [](const topology::Card& card) { return card.properties.deferredBacking; }));
}

Violation wrongResult(const Reply& reply, Result expected) {
  const std::string name = reply.failure ? reply.failure->name : std::string(nameOf(Result::Success));
  const std::string from = reply.failure && !reply.failure->function.empty() ? ", from " + reply.failure->function : "";
  return {Invariant::Result, name, fmt::format("the result is {}, not {}{}", name, nameOf(expected), from)};
}

Violation wrongAnswer(const World& world, const Query& query, std::string_view question, int given, int expected) {
  // Any value beyond the driver's flags is likely to be uninitialised, and to differ each time.
  const std::string value = given >= 0 && given < 4 ? std::to_string(given) : "garbage";
  return {Invariant::Answer, fmt::format("{} {} for {}", question, value, expected),
          fmt::format("{} has {} {}, not {}", world.describe(query), question, given, expected)};
}

void Obligations::judgeReply(const World& world, const Operation& operation, const Reply& reply,
                             const std::vector<DriverFailure>& failures, Violations& violations) {
  const auto* query = as<Query>(operation);
  if (query && !reply.failure && isLegal(world, operation))
    judgeAnswer(world, *query, reply.answer, violations);
  if (reply.failure && isLegal(world, operation) &&
      !any_of(failures, [&](const DriverFailure& failure) { return excuses(world, failure); }))
    violations.push_back(wrongResult(reply, Result::Success));

  const auto mayCorrupt = [&](const Operation& carrier) { return world.mayCorrupt(carrier); };
  for (const Damage& damage : reply.damage)
    if (!mayCorrupt(damage.operation) && !any_of(damage.upstream, mayCorrupt))
      violations.push_back({Invariant::Bytes, "wrong bytes", describe(damage), world.blame(damage.operation)});
}

void Obligations::judgeQuestions(const World& world, const Operation& operation, const Traffic& traffic,
                                 Violations& violations) {
  if (const auto* created = as<CreateContext>(operation))
    std::erase_if(askedByAllocations_, [&](const Asked& asked) { return asked.context == created->name; });
  const auto* allocate = as<Allocate>(operation);
  if (!allocate)
    return;
  // One allocation may ask twice. What must not happen is that the number of questions grows with the allocations.
  const std::ptrdiff_t earlier = std::ssize(askedByAllocations_);
  for (const Question& question : traffic.questions) {
    const Asked asked{allocate->context, question.function, question.pair};
    if (std::count(askedByAllocations_.begin(), askedByAllocations_.begin() + earlier, asked) > 0) {
      violations.push_back({Invariant::Caching, "asked again",
                            fmt::format("{} was asked about {}, which it had answered for an earlier allocation",
                                        functionName(question.function), world.describe(question.pair))});
      return;
    }
    if (question.result == ZE_RESULT_SUCCESS)
      askedByAllocations_.push_back(asked);
  }
}

void Obligations::judgeBlocks(const World& world, const Blame& step, const Traffic& traffic, bool everyBlock,
                              Violations& violations) {
  if (!traffic.only)
    std::erase_if(blocks_, [&](const auto& known) {
      return !std::ranges::binary_search(traffic.blocks, known.first, {}, &Block::base);
    });
  size_t placed = 0;
  for (const Block& block : traffic.blocks) {
    for (const std::string& name : block.allocations) {
      const Scope::Entry& allocation = world.scope.at(name);
      placed += allocation.context == block.context && allocation.devices.front().card == block.owner.card ? 1U : 0U;
    }
    BlockHistory& history = blocks_.try_emplace(block.base, BlockHistory{step}).first->second;
    if (history.complainedOf || abandoned_.contains(block.context))
      continue;
    std::optional<Violation> violation;
    if (!world.scope.find(block.context))
      violation = {Invariant::Leak, "device memory",
                   describe(world, block) + " stays allocated after its context is released", history.madeBy};
    else if (everyBlock || !block.allocations.empty())
      violation = judgeResidency(world, block);
    if (violation)
      violations.push_back(std::move(*violation));
    history.complainedOf = violation.has_value();
  }

  const auto isDeviceMemory = [&](const std::string& name) {
    const Scope::Entry* entry = world.scope.find(name);
    return entry && entry->kind == Scope::Kind::Allocation && entry->memory == MemoryKind::Device;
  };
  const auto toPlace = traffic.only ? std::ranges::count_if(*traffic.only, isDeviceMemory)
                                    : std::ranges::count_if(std::views::keys(world.scope.entries()), isDeviceMemory);
  if (std::cmp_less(placed, toPlace))
    violations.push_back(
        {Invariant::Residency, "misplaced", "an allocation does not lie in memory of its device and context"});
}

} // namespace zesim::proof
