#include "mockdriver/base/rule.h"

#include "mockdriver/topology/words.h"

namespace zesim::base {
namespace {

/// In the order of Rule.
constexpr std::string_view names[] = {
    "peer-unreachable", "not-resident",       "wrong-context", "invalid-free",  "use-after-free", "out-of-bounds",
    "in-use",           "host-access",        "race",          "deadlock",      "invalid-handle", "invalid-state",
    "invalid-argument", "kernel-unsupported", "divergence",    "uninitialized", "leak",           "link-refused",
    "unsupported",      "suspicious"};
static_assert(std::size(names) == static_cast<size_t>(Rule::Suspicious) + 1);

} // namespace

std::string_view ruleName(Rule rule) {
  return names[static_cast<size_t>(namesakeOf(rule))];
}

std::vector<std::string_view> ruleNames() {
  return {std::begin(names), std::end(names)};
}

std::optional<Rule> parseRule(std::string_view name) {
  const auto index = topology::findWord(name, ruleNames());
  return index ? std::optional(static_cast<Rule>(*index)) : std::nullopt;
}

Severity severityOf(Rule rule) {
  return rule < Rule::Leak ? Severity::Error : Severity::Warning;
}

std::string_view severityName(Severity severity) {
  return severity == Severity::Error ? "error" : "warning";
}

} // namespace zesim::base
