#include "mockdriver/report/suppressions.h"

#include "mockdriver/topology/yaml.h"
#include "support/text.h"

#include <algorithm>
#include <fnmatch.h>

namespace zesim::report {
namespace {

/// Only `*` is special: C++ names hold brackets.
bool matchesPattern(std::string_view pattern, const std::string& name) {
  std::string escaped;
  for (const char c : pattern) {
    if (c == '[' || c == '?' || c == '\\')
      escaped += '\\';
    escaped += c;
  }
  return fnmatch(escaped.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

/// "f" for "f(int) const". A wildcard before the parameters keeps them, or it would match more than was meant.
std::string withoutParameters(const std::string& pattern) {
  const size_t close = pattern.rfind(')');
  if (close == std::string::npos || pattern.find(':', close) != std::string::npos)
    return pattern;
  size_t open = close;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += pattern[open] == ')' ? 1 : (pattern[open] == '(' ? -1 : 0);
  }
  const std::string name(trim(std::string_view(pattern).substr(0, open)));
  return name.empty() || name.ends_with('*') ? pattern : name;
}

/// A pattern may leave out the namespaces and classes in front of a name.
bool matchesFunction(const std::string& pattern, const std::string& name) {
  for (const char* before : {"", "*::"})
    for (const char* after : {"", "(*"})
      if (matchesPattern(before + pattern + after, name))
        return true;
  return false;
}

Suppression readEntry(const topology::Value& entry) {
  entry.allowKeys({"rule", "function", "reason"});
  Suppression suppression{.line = entry.line()};
  if (const auto rule = entry.find("rule"))
    suppression.rule = static_cast<Rule>(rule->choice("rule", ruleNames()));
  if (const auto function = entry.find("function")) {
    suppression.function = function->text();
    if (suppression.function.empty())
      function->fail("function is empty; to suppress the rule everywhere, leave the key out");
  }
  if (!suppression.rule && suppression.function.empty())
    entry.fail("a suppression needs a 'rule', a 'function' or both");
  return suppression;
}

} // namespace

bool Suppression::matches(Rule broken, const std::vector<std::string>& functions) const {
  if (rule && *rule != namesakeOf(broken))
    return false;
  if (function.empty())
    return true;
  const std::string bare = withoutParameters(function);
  return std::ranges::any_of(functions, [&](const std::string& name) {
    return matchesFunction(function, name) || (bare != function && matchesFunction(bare, name));
  });
}

std::string Suppression::describe() const {
  return std::string(rule ? ruleName(*rule) : "any rule") + (function.empty() ? "" : " in " + function);
}

std::vector<Suppression> parseSuppressions(std::string_view text, const std::string& file) {
  const auto root = topology::Value::parse(text, file);
  root.requireVersionAndKeys({"version", "suppressions"});
  std::vector<Suppression> suppressions;
  for (const topology::Value& entry : root.require("suppressions").items())
    suppressions.push_back(readEntry(entry));
  return suppressions;
}

std::vector<Suppression> loadSuppressions(const std::string& path) {
  return parseSuppressions(topology::readFile(path), path);
}

std::vector<size_t> findMatches(const std::vector<Suppression>& entries, Rule broken,
                                const std::vector<std::string>& functions) {
  std::vector<size_t> found;
  for (size_t index = 0; index < entries.size(); ++index)
    if (entries[index].matches(broken, functions))
      found.push_back(index);
  return found;
}

} // namespace zesim::report
