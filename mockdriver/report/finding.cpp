#include "mockdriver/report/finding.h"

#include "mockdriver/topology/words.h"

#include <fmt/core.h>

namespace zesim::report {
namespace {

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
