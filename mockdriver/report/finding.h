#pragma once

#include "mockdriver/base/rule.h"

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

struct Finding {
  Rule rule{};
  std::string message;
  std::vector<Note> notes;
  /// The Level Zero function, then the functions that led to it, innermost first. Suppressions match these.
  std::vector<std::string> functions;
  /// Equal for findings with the same cause, in any process of a run.
  std::string cause;
  uint64_t count = 1;
};

/// The text form, ending in a newline.
std::string render(const Finding& finding, bool colour);

} // namespace zesim::report
