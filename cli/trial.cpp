#include "cli/trial.h"

#include "proof/generate/machines.h"

#include <algorithm>
#include <array>

namespace zesim::cli {
namespace {

using report::Hierarchy;
using report::Schedule;

/// A program's time grows with the pairs of devices, and few mistakes need many.
constexpr uint32_t mostCards = 6;

} // namespace

void Trial::applyTo(report::Options& options) const {
  options.affinityMask.clear();
  for (const uint32_t index : mask)
    options.affinityMask += (options.affinityMask.empty() ? "" : ",") + std::to_string(index);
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
