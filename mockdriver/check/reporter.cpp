#include "mockdriver/check/reporter.h"

#include "mockdriver/check/wording.h"

#include <fmt/core.h>

#include <csignal>
#include <utility>

namespace zesim::check {
namespace {

using namespace model;
using host::Call;
using host::locateOnce;
using host::Location;

/// Serial numbers and sizes differ between repeats of one mistake.
std::string withoutDigits(std::string text) {
  std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
  return text;
}

} // namespace

void Reporter::report(const Misuse& misuse) {
  const Site site = misuse.at ? *misuse.at : here();
  report(misuse, site.function, locateOnce(site.stack), misuse.at ? nullptr : Call::current());
}

void Reporter::report(const Misuse& misuse, const Location& location) {
  report(misuse, Function::Count, location, nullptr);
}

void Reporter::report(const Misuse& misuse, Function function, const Location& location, const Call* call) {
  const std::string name(function == Function::Count ? "" : functionName(function));
  // A suppression goes by the whole stack and a repeat by the place, so one place can have findings of both sorts.
  if (sink_.suppresses(misuse.rule, name, location.functions))
    return;
  ++counts_[misuse.rule];
  std::string cause =
      fmt::format("{}|{}|{}|{}", ruleName(misuse.rule), name, location.key, withoutDigits(misuse.message));
  for (const auto& [label, site] : misuse.sites)
    cause += "|" + locateOnce(site.stack).key;
  if (const auto earlier = known_.find(cause); earlier != known_.end())
    return sink_.repeated(earlier->second);

  report::Finding finding{
      .rule = misuse.rule, .message = misuse.message, .functions = location.functions, .cause = cause};
  const auto note = [&](std::string label, std::string text) {
    if (!text.empty())
      finding.notes.push_back({std::move(label), std::move(text)});
  };
  if (name.empty()) {
    note("at", location.place);
  } else {
    finding.functions.insert(finding.functions.begin(), name);
    note("call", fmt::format("{} at {}", call ? describe(machine_, *call) : name, location.place));
  }
  note("through", location.runtime);
  finding.notes.insert(finding.notes.end(), misuse.notes.begin(), misuse.notes.end());
  if (misuse.memory)
    note("memory", describe(*misuse.memory));
  if (misuse.memory && misuse.memory->freed)
    note("freed", describe(misuse.memory->freedAt));
  if (misuse.object)
    note("object", describe(*misuse.object));
  if (misuse.pending)
    note("pending", describe(*misuse.pending));
  for (const auto& [label, site] : misuse.sites)
    note(label, describe(site));
  if (misuse.direction)
    note("topology", describe(machine_, *misuse.direction));
  note("hint", hintFor(misuse));

  known_.emplace(std::move(cause), sink_.add(finding));
  if (machine_.options.breakOnError && severityOf(misuse.rule) == report::Severity::Error &&
      !std::exchange(stopped_, true))
    std::raise(SIGTRAP);
}

std::string Reporter::hintFor(const Misuse& misuse) const {
  if (!misuse.hint.empty() || misuse.rule != Rule::PeerUnreachable || !misuse.direction)
    return misuse.hint;
  const Route& needed = machine_.links.route(*misuse.direction);
  const Route& opposite = machine_.links.route(misuse.direction->reversed());
  if (needed.works)
    return {};
  if (opposite.asked && opposite.claimed)
    return fmt::format("only the opposite direction was {}, at {}: are the arguments swapped?",
                       needed.asked ? "answered with yes" : "queried", locateOnce(opposite.firstAsked.stack).place);
  if (needed.asked)
    return fmt::format("the driver answered no for this direction, to {}", describe(needed.firstAsked));
  return fmt::format("ask zeDeviceCanAccessPeer({}, {}) first, and go through host memory if it says no",
                     misuse.direction->accessor->name, misuse.direction->owner->name);
}

} // namespace zesim::check
