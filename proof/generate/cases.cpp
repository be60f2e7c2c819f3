#include "proof/generate/cases.h"

#include "proof/generate/machines.h"
#include "proof/generate/sequences.h"
#include "support/text.h"

namespace zesim::proof {
namespace {

/// The number of steps cycles, so that every stretch of cases has short and long ones.
constexpr uint64_t leastSteps = 4, mostSteps = 40;
/// Another adapter takes far longer over each step and device, and its faults cut long cases short.
constexpr uint64_t mostStepsForOthers = 22;
constexpr uint32_t mostCardsForOthers = 6;

/// Now and then memory really runs out, or the driver gives its first peer answer for both directions.
void addHardships(Dice& dice, topology::Topology& machine) {
  if (dice.percent(5))
    for (topology::Card& card : machine.cards)
      card.properties.memory = card.properties.maxAllocation = dice.between<uint64_t>(1, 64) * 64 * KiB;
  machine.quirks.symmetricPeerCache = dice.percent(4);
}

/// Mostly the oldest or the newest.
topology::DriverRelease pickRelease(Dice& dice) {
  const auto releases = topology::driverReleases();
  if (dice.percent(20))
    return releases[dice.below(releases.size())];
  return dice.percent(50) ? releases.front() : releases.back();
}

} // namespace

Scenario generateCase(uint64_t seed, uint64_t number, const Profile& profile) {
  Dice dice(rc::Random({seed, number, 0, 0}));
  // Another adapter's faults without a link would cut most cases short, were it not for machines that have them all.
  Scenario scenario{generateMachine(
      dice, profile.promises ? MachineLimits{} : MachineLimits{1, mostCardsForOthers, false, dice.percent(30)})};
  if (profile.promises)
    addHardships(dice, scenario.machine);
  const uint64_t lengths = (profile.promises ? mostSteps : mostStepsForOthers) - leastSteps + 1;
  const Start start = generateStart(dice, profile, number);
  scenario.steps = generateSteps(dice, scenario.machine, profile, start, leastSteps + number % lengths);
  setRelease(scenario.machine, pickRelease(dice));
  return scenario;
}

} // namespace zesim::proof
