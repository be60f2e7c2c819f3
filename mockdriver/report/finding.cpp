#include "mockdriver/report/finding.h"

#include "mockdriver/topology/words.h"

#include <fmt/core.h>

namespace zesim::report {
namespace {

/// In the order of Rule.
constexpr std::string_view names[] = {
    "peer-unreachable", "not-resident",       "wrong-context", "invalid-free", "use-after-free", "out-of-bounds",
    "in-use",           "host-access",        "race",          "deadlock",     "invalid-handle", "invalid-state",
    "invalid-argument", "kernel-unsupported", "leak",          "link-refused", "unsupported",    "suspicious"};
static_assert(std::size(names) == static_cast<size_t>(Rule::Suspicious) + 1);

constexpr size_t labelWidth = 9;

/// Further lines are indented, so that no text of the user's can pass for a headline.
std::string indented(std::string_view text, size_t width) {
  while (text.ends_with('\n'))
    text.remove_suffix(1);
  std::string out;
  for (const char c : topology::printable(text)) {
    out += c;
    if (c == '\n')
      out.append(width, ' ');
  }
  return out;
}

} // namespace

std::string_view ruleName(Rule rule) {
  return names[static_cast<size_t>(rule)];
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

std::string render(const Finding& finding, bool colour) {
  const Severity severity = severityOf(finding.rule);
  const auto style = [&](std::string_view code) { return colour ? fmt::format("\x1b[{}m", code) : ""; };
  std::string out =
      fmt::format("{}{}[{}]{}: {}{}{}{}\n", style(severity == Severity::Error ? "1;31" : "1;33"),
                  severityName(severity), ruleName(finding.rule), style("0"), style("1"), indented(finding.message, 4),
                  style("0"), finding.count > 1 ? fmt::format(" ({} times)", finding.count) : "");
  for (const Note& note : finding.notes)
    out += fmt::format("  {}{:{}}{} {}\n", style("36"), topology::printable(note.label), labelWidth, style("0"),
                       indented(note.text, labelWidth + 3));
  return out;
}

} // namespace zesim::report
