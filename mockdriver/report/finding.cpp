#include "mockdriver/report/finding.h"

#include "support/quoting.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace zesim::report {
namespace {

constexpr size_t labelWidth = 9;
constexpr size_t mostProcessesShown = 128;

std::string style(std::string_view code, bool colour) {
  return colour ? fmt::format("\x1b[{}m", code) : "";
}

/// Further lines are indented, so that no text of the user's can pass for a headline.
std::string indented(std::string_view text, size_t width) {
  while (text.ends_with('\n'))
    text.remove_suffix(1);
  std::string out;
  for (const char c : printable(text)) {
    out += c;
    if (c == '\n')
      out.append(width, ' ');
  }
  return out;
}

} // namespace

std::string render(const Note& note, bool colour) {
  return fmt::format("  {}{:{}}{} {}\n", style("36", colour), printable(note.label), labelWidth, style("0", colour),
                     indented(note.text, labelWidth + 3));
}

std::string renderWho(const Finding& finding, bool colour) {
  std::string processes;
  for (size_t i = 0; i < std::min(finding.processes.size(), mostProcessesShown); ++i)
    processes += finding.processes[i].describe() + "\n";
  if (finding.processes.size() > mostProcessesShown)
    processes += fmt::format("and {} more, which the JSON report lists", finding.processes.size() - mostProcessesShown);
  std::string out;
  for (const Note& note : {Note{"test", fmt::format("{}", fmt::join(finding.tests, "\n"))}, {"process", processes}})
    if (!note.text.empty())
      out += render(note, colour);
  return out;
}

std::string render(const Finding& finding, bool colour) {
  const Severity severity = severityOf(finding.rule);
  const std::string plain = style("0", colour);
  std::string out = fmt::format("{}{}[{}]{}: {}{}{}{}\n", style(severity == Severity::Error ? "1;31" : "1;33", colour),
                                severityName(severity), ruleName(finding.rule), plain, style("1", colour),
                                indented(finding.message, 4), plain,
                                finding.count > 1 ? fmt::format(" ({} times)", finding.count) : "");
  std::string repeat;
  for (const Note& note : finding.notes)
    (note.label == "repeat" ? repeat : out) += render(note, colour);
  return out + renderWho(finding, colour) + repeat;
}

} // namespace zesim::report
