#include "proof/oracle/coverage.h"

#include <algorithm>

namespace zesim::proof {

using std::ranges::any_of;
using enum CoveragePoint;

void CoverageCounter::count(const World& world, const Operation& operation, const Conditions& conditions,
                            const Reply& reply, const Traffic& traffic) {
  add(QuestionRepeatedAfterFailure,
      any_of(traffic.questions, [&](const Question& question) { return world.links.hasFailed(question.pair); }));
  add(CorruptedBytes, any_of(reply.damage, [&](const Damage& damage) { return world.mayCorrupt(damage.operation); }));
  if (world.restricted() && (as<Enable>(operation) || as<Disable>(operation)))
    countSwitch(world, operation, reply, traffic);
  if (reply.failure)
    return;

  if (const auto* allocate = as<Allocate>(operation); allocate && allocate->async)
    async_.insert(allocate->name);
  const auto crossesCards = [](const PeerPair& link) { return link.accessor.card != link.owner.card; };
  if (submissionOf(operation)) {
    add(StoredPointerToPeer,
        conditions.has(Condition::StoredPointers) && any_of(world.linksOf(operation), crossesCards));
    add(EventOfUnlinkedCard, any_of(submissionOf(operation)->after, [&](const std::string& event) {
          return !world.links.works({submissionOf(operation)->device, world.scope.at(event).devices.front()});
        }));
    add(CommandAfterBarrier,
        conditions.has(Condition::OutOfOrder) && conditions.has(Condition::Barrier) && !as<Barrier>(operation));
    add(HostOrSharedMemory, conditions.has(Condition::HostMemory) || conditions.has(Condition::SharedMemory));
    add(RowsWithoutLink, conditions.has(Condition::TwoDimensions) && conditions.has(Condition::NoLink));
    add(GraphWithoutLink, submissionOf(operation)->graph && conditions.has(Condition::NoLink));
    if (as<Copy>(operation))
      countCopy(world, operation);
  } else if (const auto* use = as<BufferUse>(operation)) {
    const std::vector<Device>& places = world.placesOf(use->name);
    const bool elsewhere = !places.empty() && crossesCards({use->device, places.back()});
    add(BufferChangedCard, elsewhere);
    add(MapElsewhere, elsewhere && as<Map>(operation));
    add(PartialWriteElsewhere, conditions.has(Condition::PartialWrite) && as<Write>(operation));
  } else if (const auto* allocate = as<Allocate>(operation); allocate && allocate->kind == MemoryKind::Device) {
    add(LyingLinkFoundOut,
        !world.restricted() && any_of(world.scope.at(allocate->context).devices, [&](const Device& accessor) {
          return world.links.refuses({accessor, allocate->device}) &&
                 world.links.mayBePresent({accessor, allocate->device});
        }));
  } else if (as<Free>(operation) || as<ReleaseContext>(operation)) {
    queued_ = {};
  }
  add(CoveragePoint::Threads, !reply.ofThreads.empty());
}

void CoverageCounter::countSwitch(const World& world, const Operation& operation, const Reply& reply,
                                  const Traffic& traffic) {
  const PeerPair& pair = *as<PeerPair>(operation);
  const auto residencyCalls = std::ranges::count(traffic.calls, Function::zeContextMakeMemoryResident) +
                              std::ranges::count(traffic.calls, Function::zeContextEvictMemory);
  const auto anyBehind = [&](const auto& holds) {
    return pair.accessor.card != pair.owner.card && any_of(traffic.blocks, [&](const Block& block) {
             return block.owner == pair.owner && world.scope.admits(block.context, pair.accessor) && holds(block);
           });
  };
  if (reply.failure) {
    add(Rollback, residencyCalls > 2);
  } else if (as<Enable>(operation)) {
    add(EnableAfterAllocation, anyBehind([](const Block& block) { return !block.allocations.empty(); }));
    add(EnableOverAsyncMemory, anyBehind([&](const Block& block) {
          return any_of(block.allocations, [&](const std::string& name) { return async_.contains(name); });
        }));
    add(EnableOverPooledMemory, anyBehind([](const Block& block) { return block.allocations.empty(); }));
  } else {
    add(DisableWithQueuedCopy, queued_.has(pair) && residencyCalls > 0);
    add(TileSharesResidency,
        anyBehind([&](const Block& block) { return std::ranges::count(block.peers, pair.accessor.card) == 1; }));
  }
}

void CoverageCounter::countCopy(const World& world, const Operation& copy) {
  const std::vector<PeerPair> links = world.linksOf(copy);
  const bool direct = std::ranges::all_of(links, [&](const PeerPair& link) { return world.links.works(link); });
  add(direct ? DirectCopy : StagedCopy, links.size() == 2 && links[0].owner.card != links[1].owner.card);
  add(OneWayLinkUsed,
      direct && any_of(links, [&](const PeerPair& link) { return !world.links.claimed({link.owner, link.accessor}); }));
  queued_ = {};
  if (direct && !submissionOf(copy)->wait)
    for (const PeerPair& link : links)
      queued_.add(link);
}

} // namespace zesim::proof
