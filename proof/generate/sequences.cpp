#include "proof/generate/sequences.h"

#include "proof/generate/draft.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <functional>

namespace zesim::proof {
namespace {

using Entry = Scope::Entry;
using Kind = Scope::Kind;

/// Chooses each step in view of the earlier ones, so that most steps have something to act on.
class SequenceGenerator {
public:
  explicit SequenceGenerator(Draft& draft) : draft_(draft), dice_(draft.dice) { chooseCast(); }

  void generate(size_t length) {
    std::vector<Choice> choices = {
        {draft_.profile.promises ? 4U : 2U, [this] { context(); }},
        {24, [this] { addAllocation(draft_); }},
        {draft_.profile.promises ? 2U : 1U, [this] { draft_.add(ReleaseContext{draft_.any(Kind::Context)->name}); }},
        {9, [this] { free(); }},
        {restricted() ? 40U : 14U, [this] { peerStep(); }},
        {14, [this] { copy(); }},
    };
    // A case has only some of these, so that it goes deep into them, and a fault in one does not cut short the others.
    const std::tuple<unsigned, unsigned, void (*)(Draft&)> chances[] = {
        {45, 24, addBufferUse},
        {30, 16, addCommand},
        {30, 3, addQueue},
        {draft_.profile.promises ? 30U : 45U, 8, addPipeline},
        {3, 4, addThreads}};
    for (const auto& [percent, weight, add] : chances)
      if (dice_.percent(percent))
        choices.push_back({weight, [this, add = add] { add(draft_); }});

    while (draft_.steps.size() <= length) {
      if (draft_.any(Kind::Context))
        roll(choices).add();
      else
        dice_.percent(80) ? context() : peerStep();
    }
  }

private:
  struct Choice {
    unsigned weight;
    std::function<void()> add;
  };

  const Choice& roll(const std::vector<Choice>& choices) {
    unsigned total = 0;
    for (const Choice& choice : choices)
      total += choice.weight;
    auto chosen = choices.begin();
    for (unsigned rest = dice_.below(total); rest >= chosen->weight; ++chosen)
      rest -= chosen->weight;
    return *chosen;
  }

  bool restricted() const { return draft_.scope.start().mode == Mode::Restricted; }
  /// Only zesim's adapter says what it does with devices that do not belong together.
  bool strays(unsigned percent) { return draft_.profile.promises && dice_.percent(percent); }

  /// The cast is a few devices of one driver handle.
  void chooseCast() {
    const std::vector<topology::Card>& cards = draft_.machine.cards;
    const uint32_t driver = cards[dice_.pick(draft_.devices).card].driver;
    std::vector<Device> candidates = draft_.devices;
    std::erase_if(candidates, [&](const Device& device) { return cards[device.card].driver != driver; });
    const size_t wanted = dice_.percent(5) ? candidates.size() : dice_.between<size_t>(2, 4);
    while (cast_.size() < wanted && !candidates.empty()) {
      const bool wantSibling = !cast_.empty() && dice_.percent(60);
      const auto sibling =
          wantSibling ? std::ranges::find(candidates, cast_.front().card, &Device::card) : candidates.end();
      cast_.push_back(sibling != candidates.end() ? *sibling : dice_.pick(candidates));
      std::erase(candidates, cast_.back());
    }
  }

  void context() {
    std::vector<Device> members;
    for (const Device& device : cast_)
      if (dice_.percent(85))
        members.push_back(device);
    if (strays(4))
      members.push_back(dice_.pick(draft_.devices));
    draft_.add(CreateContext{draft_.newName('c'), members.empty() ? std::vector{dice_.pick(cast_)} : members});
  }

  void free() {
    if (const Entry* freed =
            draft_.any(dice_.percent(80) ? Kind::Allocation : dice_.pick(std::array{Kind::Buffer, Kind::Event})))
      draft_.add(Free{freed->name});
  }

  /// A plain copy. One that is left queued over an enabled link has that link disabled next.
  void copy() {
    const Entry* to = draft_.any(Kind::Allocation);
    const Entry* from = to ? draft_.any(Kind::Allocation, to->context) : nullptr;
    if (from == to)
      return;
    const std::vector<Device>& owner = (dice_.percent(50) ? from : to)->devices;
    Submission on{!owner.empty() && dice_.percent(60) ? owner.front() : draft_.memberOf(to->context),
                  dice_.percent(65)};
    for (const PeerPair& pair : enabled_) {
      const bool carries = from->devices == std::vector{pair.owner} || to->devices == std::vector{pair.owner};
      if (carries && (draft_.profile.promises || draft_.scope.admits(to->context, pair.accessor)) &&
          dice_.percent(40)) {
        on = {pair.accessor, false};
        underQueuedCopy_ = pair;
      }
    }
    const uint64_t most = std::min({from->size, to->size, mostMovedBytes});
    draft_.add(Copy{from->name, to->name, on, dice_.percent(50) ? most : dice_.between<uint64_t>(1, most)});
  }

  void peerStep() { draft_.add(peerOperation()); }

  Operation peerOperation() {
    if (underQueuedCopy_ || (!enabled_.empty() && dice_.percent(25))) {
      const PeerPair pair = underQueuedCopy_ ? *underQueuedCopy_ : dice_.pick(enabled_);
      underQueuedCopy_.reset();
      // Otherwise it stays in the list, in case this step fails.
      if (dice_.percent(70))
        std::erase(enabled_, pair);
      return Disable{pair};
    }
    const PeerPair pair = anyPair();
    if (dice_.percent(restricted() ? 20 : 60))
      return Query{pair};
    if (dice_.percent(restricted() ? 8 : 35))
      return Disable{pair};
    if (restricted())
      enabled_.push_back(pair);
    return Enable{pair};
  }

  PeerPair anyPair() {
    // Tiles of one card share its residency, so what is enabled for one should often be enabled for another.
    if (!enabled_.empty() && dice_.percent(70)) {
      const PeerPair first = dice_.pick(enabled_);
      for (const Device& sibling : cast_)
        if (sibling.card == first.accessor.card && sibling.card != first.owner.card &&
            std::ranges::count(enabled_, PeerPair{sibling, first.owner}) == 0)
          return {sibling, first.owner};
    }
    if (strays(10))
      return {dice_.pick(draft_.devices), dice_.pick(draft_.devices)};
    const Entry* allocation = draft_.any(Kind::Allocation);
    const bool hasOwner = allocation && !allocation->devices.empty();
    PeerPair pair{dice_.pick(cast_), hasOwner && dice_.percent(60) ? allocation->devices.front() : dice_.pick(cast_)};
    for (int retry = 0; retry < 2 && pair.accessor == pair.owner; ++retry)
      pair.accessor = dice_.pick(cast_);
    return pair;
  }

  Draft& draft_;
  Dice& dice_;
  std::vector<Device> cast_;
  std::vector<PeerPair> enabled_;
  std::optional<PeerPair> underQueuedCopy_;
};

} // namespace

Start generateStart(Dice& dice, const Profile& profile, uint64_t number) {
  constexpr std::pair<Mode, bool> settings[] = {
      {Mode::Default, true},  {Mode::Restricted, true}, {Mode::Default, true},    {Mode::Restricted, true},
      {Mode::Default, false}, {Mode::Restricted, true}, {Mode::Restricted, false}};
  static_assert(std::size(settings) == settingsPeriod);
  const auto [mode, pooling] = settings[number % settingsPeriod];
  Start start{.mode = profile.restrictedMode ? mode : Mode::Default, .pooling = pooling, .flat = dice.percent(50)};
  if (profile.promises)
    start.stagingBytes = dice.pick(std::array<uint64_t, 4>{512, 1000, 2 * KiB, 4 * KiB});
  return start;
}

std::vector<Step> generateSteps(Dice& dice, const topology::Topology& machine, const Profile& profile,
                                const Start& start, size_t length) {
  const std::vector<Device> devices = devicesOf(machine, start.flat);
  Draft draft{dice, machine, profile, devices};
  draft.scope.apply(start);
  draft.steps.push_back({start});
  SequenceGenerator(draft).generate(length);
  return std::move(draft.steps);
}

} // namespace zesim::proof
