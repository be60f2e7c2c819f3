#include "proof/oracle/oracle.h"

#include "mockdriver/topology/catalogue.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::proof {

using std::ranges::all_of;
using std::ranges::any_of;

Oracle::Oracle(const topology::Topology& machine, Mode mode, Coverage& coverage)
    : machine_(machine), restricted_(mode == Mode::Restricted), coverage_(coverage), links_(machine) {}

void Oracle::judge(const Operation& operation, const Outcome& outcome) {
  judgeQuestions(operation, outcome);
  judgeResult(operation, outcome);
  attempt(operation);
  judgeBytes(outcome);
  countRarities(operation, outcome);

  if (outcome.result == Result::Success || std::holds_alternative<ReleaseContext>(operation)) {
    if (const auto* query = std::get_if<Query>(&operation))
      judgeAnswer(*query, outcome);
    apply(operation);
  } else if (outcome.blocks.size() > blocks_ && !std::holds_alternative<Move>(operation)) {
    // A move may keep the place that it made for the buffer.
    throw Violation{Invariant::Leak, "the call failed, and left device memory behind"};
  }
  blocks_ = outcome.blocks.size();
  judgeResidency(outcome);
}

void Oracle::judgeQuestions(const Operation& operation, const Outcome& outcome) {
  for (const Question& question : outcome.questions) {
    const auto complain = [&](std::string_view why) {
      throw Violation{Invariant::Caching, fmt::format("{} was asked about {}, {}", functionName(question.function),
                                                      describe(question.pair), why)};
    };
    if (!needsAnswer(operation, question.pair))
      complain("which this step has no need to know");
    count(Rarity::QuestionRepeatedAfterFailure, links_.hasFailed(question.pair));
    if (!links_.hear(question))
      complain("which it had answered before");
  }
}

bool Oracle::needsAnswer(const Operation& operation, const PeerPair& pair) const {
  const auto isOwner = [&](const std::string& name) { return memory_.at(name).owner == pair.owner; };
  return std::visit(Overloaded{[&](const Query& step) { return pair == step; },
                               [&](const Enable& step) { return restricted_ && pair == step; },
                               [&](const Allocate& step) {
                                 return !restricted_ && pair.owner == step.device && lists(step.context, pair.accessor);
                               },
                               [&](const Copy& step) {
                                 return pair.accessor == step.device && (isOwner(step.from) || isOwner(step.to));
                               },
                               [&](const Move& step) {
                                 return pair.accessor.card == step.device.card || pair.owner.card == step.device.card;
                               },
                               [](const auto&) { return false; }},
                    operation);
}

void Oracle::judgeResult(const Operation& operation, const Outcome& outcome) const {
  const Result expected = resultWithSoundDriver(operation, outcome.result);
  const auto explains = [&](const DriverFailure& failure) {
    return resultFor(failure.result) == outcome.result && mayPassOn(operation, failure);
  };
  // A fault can also keep the adapter from finding out that a link lies.
  const auto hidesLie = [&](const DriverFailure& failure) {
    return resultFor(failure.result) == outcome.result && any_of(outcome.failures, &DriverFailure::injected);
  };
  if (outcome.result != expected && !any_of(outcome.failures, explains) && !any_of(outcome.failures, hidesLie))
    throw Violation{Invariant::Result,
                    fmt::format("the result is {}, not {}", nameOf(outcome.result), nameOf(expected))};
}

/// Where more than one result is right, and `seen` is among them, that is the one.
Result Oracle::resultWithSoundDriver(const Operation& operation, Result seen) const {
  const auto validIf = [](bool valid) { return valid ? Result::Success : Result::InvalidDevice; };
  return std::visit(
      Overloaded{[&](const CreateContext& step) {
                   return validIf(all_of(step.devices, [&](const Device& device) {
                     return links_.samePlatform(device, step.devices.front());
                   }));
                 },
                 [&](const Allocate& step) {
                   const bool huge = step.size > machine_.cards[step.device.card].properties.maxAllocation;
                   return huge && seen == Result::InvalidUsmSize ? seen : validIf(admits(step.context, step.device));
                 },
                 [&](const Copy& step) { return validIf(admits(memory_.at(step.to).context, step.device)); },
                 [&](const Move& step) { return validIf(admits(memory_.at(step.name).context, step.device)); },
                 [&](const Enable& step) { return resultOfSwitch(step, true, seen); },
                 [&](const Disable& step) { return resultOfSwitch(step, false, seen); },
                 [](const auto&) { return Result::Success; }},
      operation);
}

Result Oracle::resultOfSwitch(const PeerPair& pair, bool enable, Result seen) const {
  if (!links_.samePlatform(pair.accessor, pair.owner))
    return Result::InvalidDevice;
  if (!restricted_)
    return Result::Success;
  if (pair.accessor == pair.owner || enabled_.has(pair) == enable)
    return Result::InvalidOperation;
  if (enable && (!links_.mayBePresent(pair) || (links_.mayBeMissing(pair) && seen == Result::InvalidOperation)))
    return Result::InvalidOperation;
  return Result::Success;
}

/// Whether the driver's failure may become the step's. That of a lying link may not, unless the program enabled it.
bool Oracle::mayPassOn(const Operation& operation, const DriverFailure& failure) const {
  const bool exhausted = failure.function == Function::zeMemAllocDevice || failure.function == Function::zeMemAllocHost;
  const bool faultyMachine = !machine_.faults.calls.empty() || !machine_.faults.devices.empty() ||
                             machine_.quirks.peerResidencyBudget || machine_.quirks.deferredBacking;
  if (failure.injected || exhausted || faultyMachine)
    return true;
  const auto enabledLieInto = [&](const std::string& context, const Device& owner) {
    return any_of(enabled_.pairs(), [&](const PeerPair& pair) {
      return pair.owner.card == owner.card && admits(context, pair.accessor) && links_.refuses(pair);
    });
  };
  return std::visit(
      Overloaded{[&](const Enable& step) { return restricted_ && links_.refuses(step); },
                 [&](const Allocate& step) { return enabledLieInto(step.context, step.device); },
                 [&](const Move& step) { return enabledLieInto(memory_.at(step.name).context, step.device); },
                 [](const auto&) { return false; }},
      operation);
}

void Oracle::judgeAnswer(const Query& query, const Outcome& outcome) {
  const bool present = links_.mayBePresent(query) && !(links_.mayBeMissing(query) && outcome.access == 0);
  const int access = present ? 1 : 0;
  const int atomics = present && links_.atomics(query) ? 1 : 0;
  if (outcome.access != access || outcome.atomics != atomics)
    throw Violation{Invariant::Answer, fmt::format("{} has access {} and atomics {}, not {} and {}", describe(query),
                                                   outcome.access, outcome.atomics, access, atomics)};
  if (!present)
    links_.condemn(query);
}

void Oracle::judgeBytes(const Outcome& outcome) {
  for (const Damage& damage : outcome.damage) {
    const auto* copy = std::get_if<Copy>(&damage.operation);
    if (!mayCorrupt(damage.operation))
      throw Violation{Invariant::Bytes,
                      fmt::format("byte {} is wrong after {}", damage.offset,
                                  copy ? fmt::format("the copy from {} to {}", copy->from, copy->to) : "the move")};
    count(Rarity::CorruptedBytes);
  }
}

bool Oracle::mayCorrupt(const Operation& operation) const {
  if (const auto* copy = std::get_if<Copy>(&operation))
    return links_.corrupts({copy->device, *memory_.at(copy->from).owner}) ||
           links_.corrupts({copy->device, *memory_.at(copy->to).owner});
  const std::vector<Device>& visited = memory_.at(std::get<Move>(operation).name).visited;
  return any_of(visited, [&](const Device& accessor) {
    return any_of(visited, [&](const Device& owner) { return links_.corrupts({accessor, owner}); });
  });
}

void Oracle::judgeResidency(const Outcome& outcome) const {
  for (const Block& block : outcome.blocks) {
    const auto name = [&] {
      return fmt::format("{} ({} of {} in context {})",
                         block.allocations.empty() ? "pooled or buffer memory" : block.allocations.front(),
                         formatBytes(block.size), topology::endpointName(machine_, block.owner), block.context);
    };
    if (!contexts_.contains(block.context))
      throw Violation{Invariant::Leak, name() + " outlives its context"};
    if (const auto expected = peersOf(block.context, block.owner); block.peers != expected)
      throw Violation{Invariant::Residency,
                      fmt::format("{} is resident on the peers {}, not {}", name(),
                                  describeCards(machine_, block.peers), describeCards(machine_, expected))};
  }
  for (const auto& entry : memory_) {
    const auto holds = [&](const Block& block) {
      return block.context == entry.second.context && block.owner == entry.second.owner &&
             std::ranges::count(block.allocations, entry.first) == 1;
    };
    if (entry.second.owner && !any_of(outcome.blocks, holds))
      throw Violation{Invariant::Residency, entry.first + " does not lie in memory of its device and context"};
  }
}

std::vector<topology::CardIndex> Oracle::peersOf(const std::string& context, const Device& owner) const {
  std::vector<topology::CardIndex> peers;
  if (restricted_) {
    for (const PeerPair& pair : enabled_.pairs())
      if (pair.owner == owner && admits(context, pair.accessor))
        peers.push_back(pair.accessor.card);
  } else {
    for (const Device& accessor : contexts_.at(context))
      if (links_.works({accessor, owner}))
        peers.push_back(accessor.card);
  }
  std::erase(peers, owner.card);
  std::ranges::sort(peers);
  peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
  return peers;
}

/// What an operation may leave behind even if it fails.
void Oracle::attempt(const Operation& operation) {
  if (const auto* allocate = std::get_if<Allocate>(&operation); allocate && !restricted_) {
    for (const Device& accessor : contexts_.at(allocate->context))
      links_.suspect({accessor, allocate->device});
  } else if (const auto* copy = std::get_if<Copy>(&operation)) {
    links_.suspect({copy->device, *memory_.at(copy->from).owner});
    links_.suspect({copy->device, *memory_.at(copy->to).owner});
  } else if (const auto* move = std::get_if<Move>(&operation)) {
    Memory& buffer = memory_.at(move->name);
    count(Rarity::BufferChangedCard, !buffer.visited.empty() && buffer.visited.back().card != move->device.card);
    buffer.visited.push_back(move->device);
    for (const Device& accessor : contexts_.at(buffer.context))
      links_.suspect({accessor, move->device});
    for (const Device& earlier : buffer.visited) {
      links_.suspect({move->device, earlier});
      links_.suspect({earlier, move->device});
    }
  }
}

void Oracle::apply(const Operation& operation) {
  std::visit(Overloaded{[&](const CreateContext& step) { contexts_[step.name] = step.devices; },
                        [&](const ReleaseContext& step) {
                          contexts_.erase(step.name);
                          std::erase_if(memory_, [&](const auto& entry) { return entry.second.context == step.name; });
                        },
                        [&](const Allocate& step) {
                          memory_[step.name] = {step.context, step.device};
                          if (!restricted_)
                            for (const Device& accessor : contexts_.at(step.context))
                              links_.condemn({accessor, step.device});
                        },
                        [&](const CreateBuffer& step) { memory_[step.name] = {step.context}; },
                        [&](const Free& step) { memory_.erase(step.name); },
                        [&](const Enable& step) {
                          if (restricted_)
                            enabled_.add(step);
                        },
                        [&](const Disable& step) { enabled_.remove(step); }, [](const auto&) {}},
             operation);
}

void Oracle::countRarities(const Operation& operation, const Outcome& outcome) {
  const bool succeeded = outcome.result == Result::Success;
  const auto residencyCalls = std::ranges::count(outcome.calls, Function::zeContextMakeMemoryResident) +
                              std::ranges::count(outcome.calls, Function::zeContextEvictMemory);
  const auto behind = [&](const PeerPair& pair, const Block& block) {
    return block.owner == pair.owner && pair.accessor.card != pair.owner.card && admits(block.context, pair.accessor);
  };
  const bool isSwitch = std::holds_alternative<Enable>(operation) || std::holds_alternative<Disable>(operation);
  count(Rarity::Rollback, isSwitch && !succeeded && residencyCalls > 2);
  if (!succeeded)
    return;

  if (const auto* enable = std::get_if<Enable>(&operation); enable && restricted_) {
    count(Rarity::EnableAfterAllocation,
          any_of(outcome.blocks, [&](const Block& b) { return behind(*enable, b) && !b.allocations.empty(); }));
    count(Rarity::EnableOverPooledMemory,
          any_of(outcome.blocks, [&](const Block& b) { return behind(*enable, b) && b.allocations.empty(); }));
  } else if (const auto* disable = std::get_if<Disable>(&operation); disable && restricted_) {
    count(Rarity::DisableWithQueuedCopy, queued_.has(*disable) && residencyCalls > 0);
    count(Rarity::TileSharesResidency, any_of(outcome.blocks, [&](const Block& block) {
            return behind(*disable, block) && std::ranges::count(block.peers, disable->accessor.card) == 1;
          }));
  } else if (const auto* copy = std::get_if<Copy>(&operation)) {
    const PeerPair read{copy->device, *memory_.at(copy->from).owner}, write{copy->device, *memory_.at(copy->to).owner};
    const bool direct = links_.works(read) && links_.works(write);
    const auto oneWay = [&](const PeerPair& pair) { return !links_.claimed({pair.owner, pair.accessor}); };
    count(direct ? Rarity::DirectCopy : Rarity::StagedCopy, read.owner.card != write.owner.card);
    count(Rarity::OneWayLinkUsed, direct && (oneWay(read) || oneWay(write)));
    queued_ = {};
    if (direct && !copy->wait) {
      queued_.add(read);
      queued_.add(write);
    }
  } else if (const auto* allocate = std::get_if<Allocate>(&operation); allocate && !restricted_) {
    count(Rarity::LinkCondemned, any_of(contexts_.at(allocate->context), [&](const Device& accessor) {
            return links_.refuses({accessor, allocate->device}) && links_.mayBePresent({accessor, allocate->device});
          }));
  } else if (std::holds_alternative<Free>(operation) || std::holds_alternative<ReleaseContext>(operation)) {
    queued_ = {};
  }
}

void Oracle::count(Rarity rarity, bool met) {
  coverage_[static_cast<size_t>(rarity)] += met ? 1 : 0;
}

bool Oracle::lists(const std::string& context, const Device& device) const {
  const auto found = contexts_.find(context);
  return found != contexts_.end() && std::ranges::count(found->second, device) > 0;
}

bool Oracle::admits(const std::string& context, const Device& device) const {
  return lists(context, device) || lists(context, {device.card});
}

std::string Oracle::describe(const PeerPair& pair) const {
  return topology::endpointName(machine_, pair.accessor) + " -> " + topology::endpointName(machine_, pair.owner);
}

std::string describeCards(const topology::Topology& machine, const std::vector<topology::CardIndex>& cards) {
  std::string text;
  for (const topology::CardIndex card : cards)
    text += (text.empty() ? "" : ", ") + machine.cards[card].name;
  return "[" + text + "]";
}

} // namespace zesim::proof
