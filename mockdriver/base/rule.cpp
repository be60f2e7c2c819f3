#include "mockdriver/base/rule.h"

#include "mockdriver/topology/words.h"

namespace zesim::base {
namespace {

struct Wording {
  std::string_view name, summary;
};

/// In the order of Rule.
constexpr Wording wordings[] = {{"peer-unreachable", "A device uses memory that it has no link to"},
                                {"not-resident", "A kernel follows a pointer to memory that is not resident"},
                                {"wrong-context", "Memory or an object is used with another context than its own"},
                                {"invalid-free", "A pointer is freed that is no live allocation"},
                                {"use-after-free", "A command or kernel uses freed memory"},
                                {"out-of-bounds", "An access leaves its allocation"},
                                {"in-use", "Something is released while pending work needs it"},
                                {"host-access", "The host touches device memory"},
                                {"race", "Two unordered accesses touch the same bytes, and one writes"},
                                {"deadlock", "A wait can never end"},
                                {"invalid-handle", "A handle is null, stale or of the wrong type"},
                                {"invalid-state", "An object is not ready for the call"},
                                {"invalid-argument", "An argument is refused, or breaks the command"},
                                {"kernel-unsupported", "A kernel uses something that is not simulated"},
                                {"divergence", "Not every work-item reaches a barrier or collective"},
                                {"uninitialized", "A kernel uses a value that nothing wrote"},
                                {"leak", "Memory or an object is never released"},
                                {"link-refused", "A link that the driver claims does not work"},
                                {"unsupported", "A function or feature is not simulated"},
                                {"suspicious", "A call does no harm today, but is probably a mistake"}};
static_assert(std::size(wordings) == static_cast<size_t>(Rule::Suspicious) + 1);

} // namespace

std::string_view ruleName(Rule rule) {
  return wordings[static_cast<size_t>(namesakeOf(rule))].name;
}

std::string_view summaryOf(Rule rule) {
  return wordings[static_cast<size_t>(namesakeOf(rule))].summary;
}

std::vector<std::string_view> ruleNames() {
  std::vector<std::string_view> names;
  names.reserve(std::size(wordings));
  for (const Wording& wording : wordings)
    names.push_back(wording.name);
  return names;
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
