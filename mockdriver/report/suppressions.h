#pragma once

#include "mockdriver/report/finding.h"

namespace zesim::report {

/// An entry of a suppression file. It has a rule, a function or both.
struct Suppression {
  std::optional<Rule> rule;
  std::string function; ///< a name, with `*` for any run of characters; empty for any function
  int line = 0;

  /// `functions` are those of a Finding.
  bool matches(Rule broken, const std::vector<std::string>& functions) const;
  /// "leak in urQueue*"
  std::string describe() const;
};

/// The positions of all the entries that match. Each of them counts as used.
std::vector<size_t> findMatches(const std::vector<Suppression>& entries, Rule broken,
                                const std::vector<std::string>& functions);

/// These throw topology::InputError.
std::vector<Suppression> parseSuppressions(std::string_view text, const std::string& file);
std::vector<Suppression> loadSuppressions(const std::string& path);

} // namespace zesim::report
