#include "cli/trial.h"

#include "mockdriver/topology/catalogue.h"

#include <algorithm>
#include <random>

namespace zesim::cli {
namespace {

using report::Hierarchy;
using report::Schedule;
using topology::CardIndex;
using topology::Endpoint;
using topology::Link;

constexpr std::string_view plainModel = "arc-a770";
constexpr uint64_t mostCards = 6;

std::string cardName(size_t index) {
  return "gpu" + std::to_string(index);
}

Link plainLink(CardIndex accessor, CardIndex owner) {
  return topology::makeLink(Accessor(Endpoint{accessor}), Owner(Endpoint{owner}));
}

class Generator {
public:
  Generator(uint64_t seed, uint64_t index) : index_(index) {
    std::seed_seq sequence{seed, seed >> 32, index, index >> 32};
    random_.seed(sequence);
  }

  Trial trial() {
    Trial trial;
    addCards(trial.machine);
    addLinks(trial.machine);
    if (oneIn(5))
      for (uint32_t i = 0; i < trial.machine.cards.size(); ++i)
        if (!oneIn(3))
          trial.mask.push_back(i);
    if (std::ranges::any_of(trial.machine.cards, [](const auto& card) { return card.properties.tiles > 1; }))
      trial.hierarchy = static_cast<Hierarchy>(below(4));
    trial.schedule = !oneIn(3) ? Schedule::Random : oneIn(3) ? Schedule::Eager : Schedule::Late;
    trial.seed = trial.schedule == Schedule::Random ? below(100'000) : 0;
    return trial;
  }

private:
  uint64_t below(uint64_t limit) { return random_() % limit; }
  bool oneIn(uint64_t chances) { return below(chances) == 0; }

  void addCards(topology::Topology& machine) {
    const uint64_t cards = oneIn(10) ? 1 : 2 + below(std::min(1 + index_ / 8, mostCards - 1));
    const bool alike = oneIn(3), split = oneIn(8);
    const topology::Names models = topology::modelNames();
    for (size_t i = 0; i < cards; ++i) {
      const std::string_view model = alike && i > 0 ? machine.cards[0].model : models[below(models.size())];
      topology::Card card = topology::makeCard(cardName(i), model);
      card.driver = split && i > 0 && oneIn(2) ? 1 : 0;
      machine.cards.push_back(std::move(card));
    }
  }

  void addLinks(topology::Topology& machine) {
    const bool symmetric = oneIn(3);
    for (CardIndex a = 0; a < machine.cards.size(); ++a) {
      for (CardIndex b = a + 1; b < machine.cards.size(); ++b) {
        if (machine.cards[a].driver != machine.cards[b].driver)
          continue;
        const bool forward = !oneIn(3), backward = symmetric ? forward : oneIn(2), atomics = oneIn(2);
        for (auto [present, link] : {std::pair{forward, plainLink(a, b)}, {backward, plainLink(b, a)}}) {
          link.atomics = atomics;
          if (present)
            machine.links.push_back(link);
        }
      }
    }
  }

  uint64_t index_;
  std::mt19937_64 random_;
};

void removeCard(Trial& trial, CardIndex gone) {
  auto& cards = trial.machine.cards;
  auto& links = trial.machine.links;
  cards.erase(cards.begin() + gone);
  for (size_t i = 0; i < cards.size(); ++i)
    cards[i].name = cardName(i);
  std::erase_if(links, [&](const Link& link) { return link.accessor.card == gone || link.owner.card == gone; });
  std::erase(trial.mask, gone);

  const auto renumber = [&](uint32_t& index) { index -= index > gone ? 1 : 0; };
  for (Link& link : links) {
    renumber(link.accessor.card);
    renumber(link.owner.card);
  }
  std::ranges::for_each(trial.mask, renumber);
}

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
  return Generator(seed, index).trial();
}

std::vector<Trial> simplerTrials(const Trial& trial) {
  std::vector<Trial> simpler;
  const auto copy = [&]() -> Trial& { return simpler.emplace_back(trial); };
  const auto& cards = trial.machine.cards;
  const auto& links = trial.machine.links;

  if (!trial.mask.empty())
    copy().mask.clear();
  for (CardIndex i = 0; i < cards.size() && cards.size() > 1; ++i)
    removeCard(copy(), i);
  if (trial.hierarchy != Hierarchy::Default)
    copy().hierarchy = Hierarchy::Default;
  for (const Schedule schedule : {Schedule::Late, Schedule::Eager}) {
    if (schedule < trial.schedule) {
      copy().schedule = schedule;
      simpler.back().seed = 0;
    }
  }
  for (size_t i = 0; i < links.size(); ++i) {
    std::erase(copy().machine.links, links[i]);
    if (links[i].atomics)
      copy().machine.links[i].atomics = false;
  }
  for (size_t i = 0; i < cards.size(); ++i) {
    if (cards[i].driver != 0)
      copy().machine.cards[i].driver = 0;
    if (cards[i].model != plainModel) {
      topology::Card& card = copy().machine.cards[i];
      card.model = plainModel;
      card.properties = topology::modelProperties(plainModel);
    }
  }
  return simpler;
}

} // namespace zesim::cli
