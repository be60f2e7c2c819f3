#pragma once

#include "mockdriver/report/options.h"
#include "tests/oracle/oracle.h"

namespace zesim::oracle {

/// A program, with what the oracle says of it.
struct Judged {
  /// The oracle must be able to judge every step.
  explicit Judged(Program steps);

  Program program;
  std::vector<Expectation> expectations; ///< one for each step
  std::set<std::string_view> situations;
};

struct Disagreement {
  enum class Kind { WrongResult, WrongBytes, FalseAlarm, Miss };
  Kind kind;
  size_t step;
  std::string text;
};

/// Runs the program on the simulator, up to the first step at which that and the oracle disagree.
std::optional<Disagreement> compare(const Judged& judged, const report::Options& options);

/// The program as numbered lines, with the disagreement under its step.
std::string explain(const Program& program, const Disagreement& disagreement);

} // namespace zesim::oracle
