#include "cli/trial.h"

#include "proof/generate/machines.h"
#include "support/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace zesim::cli {
namespace {

using report::Hierarchy;
using report::Schedule;

/// A program's time grows with the pairs of devices, and few mistakes need many.
constexpr uint32_t mostCards = 6;
constexpr uint32_t usualSubGroupSize = 32;

/// The symmetric peer cache is left out: it gives wrong answers, which no program can be blamed for.
void varyDriver(proof::Dice& dice, topology::Topology& machine) {
  const auto releases = topology::driverReleases();
  if (dice.percent(30))
    proof::setRelease(machine, releases[dice.below(releases.size())]);
  machine.quirks.reuseAddresses = dice.percent(40);
  machine.quirks.deferredBacking = dice.percent(20);
  if (dice.percent(10))
    machine.quirks.peerResidencyBudget = 4 * GiB;
  for (topology::Card& card : machine.cards)
    card.properties.defaultSubGroupSize = dice.pick(card.properties.subGroupSizes);
}

} // namespace

void Trial::applyTo(report::Options& options) const {
  options.affinityMask = fmt::format("{}", fmt::join(mask, ","));
  options.hierarchy = hierarchy;
  options.schedule = schedule;
  options.seed = seed;
}

Trial generateTrial(uint64_t seed, uint64_t index) {
  proof::Dice dice(rc::Random({seed, index, 0, 0}));
  Trial trial{proof::generateMachine(dice, {.mostCards = mostCards, .lyingLinks = false})};
  const auto& cards = trial.machine.cards;
  if (dice.percent(20))
    for (uint32_t i = 0; i < cards.size(); ++i)
      if (dice.percent(70))
        trial.mask.push_back(i);
  if (std::ranges::any_of(cards, [](const topology::Card& card) { return card.properties.tiles > 1; }))
    trial.hierarchy = dice.pick(std::array{Hierarchy::Composite, Hierarchy::Flat, Hierarchy::Combined});
  trial.schedule = dice.percent(70) ? Schedule::Random : dice.pick(std::array{Schedule::Late, Schedule::Eager});
  trial.seed = trial.schedule == Schedule::Random ? dice.below(100'000U) : 0;
  varyDriver(dice, trial.machine);
  return trial;
}

std::vector<Trial> simplerTrials(const Trial& trial) {
  std::vector<Trial> simpler;
  const auto copy = [&]() -> Trial& { return simpler.emplace_back(trial); };
  if (!trial.mask.empty())
    copy().mask.clear();
  if (trial.hierarchy != Hierarchy::Default)
    copy().hierarchy = Hierarchy::Default;
  for (const Schedule schedule : {Schedule::Late, Schedule::Eager}) {
    if (schedule < trial.schedule) {
      copy().schedule = schedule;
      simpler.back().seed = 0;
    }
  }
  const topology::Quirks& quirks = trial.machine.quirks;
  if (quirks.reuseAddresses)
    copy().machine.quirks.reuseAddresses = false;
  if (quirks.deferredBacking)
    copy().machine.quirks.deferredBacking = false;
  if (quirks.peerResidencyBudget)
    copy().machine.quirks.peerResidencyBudget.reset();
  for (size_t card = 0; card < trial.machine.cards.size(); ++card)
    if (trial.machine.cards[card].properties.defaultSubGroupSize != usualSubGroupSize)
      copy().machine.cards[card].properties.defaultSubGroupSize = usualSubGroupSize;
  for (proof::SimplerMachine& step : proof::simplerMachines(trial.machine)) {
    Trial& next = copy();
    next.machine = std::move(step.machine);
    if (!step.removedCard)
      continue;
    std::erase(next.mask, *step.removedCard);
    for (uint32_t& index : next.mask)
      index -= index > *step.removedCard ? 1U : 0U;
  }
  return simpler;
}

} // namespace zesim::cli
