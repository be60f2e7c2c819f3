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
  Divergence,
  Uninitialized,
  Leak,
  LinkRefused,
  Unsupported,
  Suspicious,
  SiblingContext, ///< to users, `wrong-context` as a warning: the two contexts are of one driver handle
};
inline constexpr size_t ruleCount = static_cast<size_t>(Rule::SiblingContext) + 1;

/// The rule whose name it goes by, in findings and suppressions.
constexpr Rule namesakeOf(Rule rule) {
  return rule == Rule::SiblingContext ? Rule::WrongContext : rule;
}

enum class Severity { Warning, Error };

/// "peer-unreachable"
std::string_view ruleName(Rule rule);
/// "A wait can never end"
std::string_view summaryOf(Rule rule);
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
