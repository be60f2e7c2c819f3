#include "proof/oracle/waivers.h"

#include "mockdriver/topology/writer.h"
#include "mockdriver/topology/yaml.h"
#include "proof/steps/steps.h"
#include "support/text.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace zesim::proof {
namespace {

using topology::Names;
using topology::Value;

/// One value stands for a list of it. A list that is there may not be empty, as that could be read as "any" or "none".
std::vector<Value> listOf(const Value& value) {
  std::vector<Value> items = value.oneOrMore();
  if (items.empty())
    value.fail("the list is empty");
  return items;
}

std::vector<std::string> choicesOf(const Value& entry, std::string_view key, std::string_view what,
                                   const Names& names) {
  std::vector<std::string> chosen;
  if (const auto list = entry.find(key))
    for (const Value& item : listOf(*list))
      chosen.emplace_back(names[item.choice(what, names)]);
  return chosen;
}

Waiver readWaiver(const Value& entry) {
  entry.allowKeys({"reason", "symptoms", "steps", "when", "adapters", "releases"});
  Waiver waiver{.adapters = choicesOf(entry, "adapters", "adapter", {"v1", "v2", "zesim", "other"}),
                .releases = choicesOf(entry, "releases", "release", {"2024.2", "2025.1", "2025.2", "2025.3", "main"}),
                .place = fmt::format("{}:{}", entry.file(), entry.line())};
  const Value reason = entry.require("reason");
  waiver.reason = reason.isNull() ? "" : trim(reason.text());
  if (waiver.reason.empty())
    reason.fail("a waiver needs a reason");

  const Value symptoms = entry.require("symptoms");
  for (const auto& [invariant, list] : symptoms.entries())
    for (const Value& symptom : listOf(list))
      waiver.symptoms.emplace_back(
          static_cast<Invariant>(invariant.choice("invariant", {invariantNames.begin(), invariantNames.end()})),
          topology::canonical(symptom.text()));
  if (waiver.symptoms.empty())
    symptoms.fail("a waiver needs a symptom, such as {finding: race}");
  if (!entry.find("steps") && !entry.find("when"))
    entry.fail("a waiver needs 'steps', 'when' or both, so that it does not cover every fault of its symptom");
  if (const auto steps = entry.find("steps"))
    for (const Value& action : listOf(*steps))
      waiver.actions.push_back(action.choice("step", actionNames()));
  if (const auto when = entry.find("when"))
    for (const Value& condition : listOf(*when))
      waiver.when.add(
          static_cast<Condition>(condition.choice("condition", {conditionNames.begin(), conditionNames.end()})));
  return waiver;
}

/// Steps that meet the same faults: the uses of a buffer, or the two switches. Empty if any step may meet them.
std::vector<size_t> actionsLike(const Blame& blame) {
  static const std::vector<size_t> families[] = {
      {actionOf<Move>(), actionOf<Write>(), actionOf<Read>(), actionOf<Map>()},
      {actionOf<Enable>(), actionOf<Disable>()}};
  if (blame.conditions.from(Condition::Event).count() > 0)
    return {};
  for (const std::vector<size_t>& family : families)
    if (std::ranges::count(family, blame.action) > 0)
      return family;
  return {blame.action};
}

/// An empty list stands for all.
template <class Item>
bool admits(const std::vector<Item>& list, const Item& item) {
  return list.empty() || std::ranges::count(list, item) > 0;
}

} // namespace

bool Waiver::concerns(const Profile& profile) const {
  return admits(adapters, profile.adapter) && admits(releases, profile.release);
}

bool Waiver::covers(const Failure& failure) const {
  return admits(actions, failure.blame->action) && failure.blame->conditions.includes(when) &&
         std::ranges::count(symptoms, std::pair(failure.invariant, topology::canonical(failure.symptom))) > 0;
}

std::vector<Waiver> parseWaivers(std::string_view text, const std::string& file) {
  const Value root = Value::parse(text, file);
  root.requireVersionAndKeys({"version", "waivers"});
  const Value list = root.require("waivers");
  const std::vector<Value> entries = list.items();
  if (entries.size() > mostWaivers)
    list.fail(fmt::format("there are more than {} waivers", mostWaivers));
  std::vector<Waiver> waivers(entries.size());
  std::ranges::transform(entries, waivers.begin(), readWaiver);
  return waivers;
}

std::vector<Waiver> knownWaivers() {
  constexpr std::pair<std::string_view, std::string_view> files[] = {
#include "known_waivers.inc"
  };
  return parseWaivers(files[0].second, std::string(files[0].first) + ".yaml");
}

std::string describe(const Conditions& conditions) {
  std::vector<std::string_view> names;
  for (size_t index = 0; index < conditionNames.size(); ++index)
    if (conditions.has(static_cast<Condition>(index)))
      names.emplace_back(conditionNames[index]);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string suggestWaiver(const Failure& failure, const Profile& profile) {
  std::vector<std::string> actions;
  for (const size_t action : actionsLike(*failure.blame))
    actions.emplace_back(actionNames()[action]);
  const std::string steps = fmt::format("{}", fmt::join(actions, ", "));
  const std::string when = describe(failure.blame->conditions);
  const auto list = [](std::string_view key, const std::string& items) {
    return items.empty() ? "" : fmt::format("{}: [{}], ", key, items);
  };
  return fmt::format("{{symptoms: {{{}: {}}}, {}{}adapters: {}, reason: }}", nameOf(failure.invariant),
                     topology::yamlScalar(failure.symptom), list("steps", steps), list("when", when), profile.adapter);
}

bool subsumes(const Failure& general, const Failure& special) {
  return general.invariant == special.invariant && general.symptom == special.symptom &&
         special.blame->conditions.includes(general.blame->conditions) &&
         admits(actionsLike(*general.blame), special.blame->action);
}

} // namespace zesim::proof
