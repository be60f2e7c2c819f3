#pragma once

#include "mockdriver/base/rule.h"
#include "mockdriver/host/identity.h"

#include <cstdint>

namespace zesim::report {

using base::Note;
using base::parseRule;
using base::Rule;
using base::ruleName;
using base::ruleNames;
using base::Severity;
using base::severityName;
using base::severityOf;

/// How much of a finding the program's processes have printed in the command's log. In part: not all who made it.
enum class Shown { No, InPart, Wholly };

struct Finding {
  Rule rule{};
  std::string message;
  std::vector<Note> notes;
  /// The Level Zero function, then the functions that led to it, innermost first. Suppressions match these.
  std::vector<std::string> functions;
  /// The program's own lines that led to it, as "/folder/file.cpp:12": a kernel's, then the host's from the innermost.
  std::vector<std::string> sources;
  /// Equal for findings with the same cause, in any process of a run.
  std::string cause;
  uint64_t count = 1;
  std::vector<std::string> tests; ///< that were running at the call at fault
  std::vector<host::Process> processes;
  Shown shown = Shown::No;
};

/// The text form, ending in a newline.
std::string render(const Finding& finding, bool colour);
/// One of its lines.
std::string render(const Note& note, bool colour);
/// Its lines on the tests and processes.
std::string renderWho(const Finding& finding, bool colour);

} // namespace zesim::report
