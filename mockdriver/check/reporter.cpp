#include "mockdriver/check/reporter.h"

#include "mockdriver/check/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <utility>

namespace zesim::check {
namespace {

using namespace model;
using host::Call;
using host::locateOnce;
using host::Location;

/// Serial numbers, sizes and addresses differ between repeats of one mistake, and between ranks.
std::string withoutNumbers(std::string_view text) {
  std::string rest;
  while (!text.empty()) {
    const size_t end =
        text.starts_with("0x") ? text.find_first_not_of("0123456789abcdef", 2) : text.find_first_not_of("0123456789");
    if (end == 0)
      rest += text[0];
    text.remove_prefix(std::clamp<size_t>(end, 1, text.size()));
  }
  return rest;
}

std::string functionAt(const Site& site) {
  return std::string(site.function == Function::Count ? "" : functionName(site.function));
}

std::string causeOf(const Misuse& misuse, std::string_view function, const Location& location) {
  if (misuse.rule == Rule::Leak && !location.key.empty()) // one object of a runtime's is many of the driver's
    return "leak|" + location.placeKey;
  std::string cause = fmt::format("{}|{}|{}|{}|{}|{}", ruleName(misuse.rule), function, location.key,
                                  withoutNumbers(misuse.message), misuse.kernel, misuse.source);
  for (const auto& [label, other] : misuse.sites)
    cause += "|" + locateOnce(other.stack).key;
  return cause;
}

} // namespace

void Reporter::report(const Misuse& misuse) {
  Site site = misuse.at ? *misuse.at : here();
  if (!site.test && Call::current()) // a list may be recorded before any test, and run by one
    site.test = host::runningTest();
  report(misuse, site, locateOnce(site.stack), misuse.at ? nullptr : Call::current());
}

void Reporter::report(const Misuse& misuse, const Location& location) {
  report(misuse, {.test = host::runningTest()}, location, nullptr);
}

void Reporter::report(const Misuse& misuse, const Site& site, const Location& location, const Call* call) {
  // A suppression goes by the whole stack and a repeat by the place, so one place can have findings of both sorts.
  if (sink_.suppresses(misuse.rule, functionAt(site), location.functions)) {
    if (!misuse.abandoned.empty())
      add({.rule = Rule::Suspicious,
           .message = misuse.abandoned + " was abandoned at a suppressed fault, so its results are incomplete",
           .hint = "run without the suppression to see the fault"},
          site, location, call);
  } else if (!misuse.isHousekeeping || !location.isIntelSycl) {
    add(misuse, site, location, call);
  }
}

void Reporter::add(const Misuse& misuse, const Site& site, const Location& location, const Call* call) {
  const std::string name = functionAt(site);
  ++counts_[misuse.rule];
  std::string cause = causeOf(misuse, name, location);
  if (const auto earlier = known_.find(cause); earlier != known_.end())
    return sink_.repeated(earlier->second, site.test);

  report::Finding finding{.rule = misuse.rule,
                          .message = misuse.message,
                          .functions = location.functions,
                          .sources = location.sources,
                          .cause = cause};
  if (!misuse.source.empty())
    finding.sources.insert(finding.sources.begin(), misuse.source);
  if (site.test)
    finding.tests = {*site.test};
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
  for (const auto& [label, other] : misuse.sites)
    note(label, describe(other));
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
