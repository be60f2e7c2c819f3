#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zesim::base {

/// Errors first; warnings from Leak on.
enum class Rule {
  PeerUnreachable,
  NotResident,
  WrongContext,
  InvalidFree,
  UseAfterFree,
  OutOfBounds,
  InUse,
  HostAccess,
  Race,
  Deadlock,
  InvalidHandle,
  InvalidState,
  InvalidArgument,
  KernelUnsupported,
  Leak,
  LinkRefused,
  Unsupported,
  Suspicious,
};

enum class Severity { Warning, Error };

/// "peer-unreachable"
std::string_view ruleName(Rule rule);
/// In the order of Rule.
std::vector<std::string_view> ruleNames();
std::optional<Rule> parseRule(std::string_view name);
Severity severityOf(Rule rule);
std::string_view severityName(Severity severity);

/// A labelled line under a finding's headline: call, memory, topology, hint, repeat.
struct Note {
  std::string label;
  std::string text;
};

} // namespace zesim::base
