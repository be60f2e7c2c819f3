#pragma once

#include <string>
#include <vector>

namespace zesim::cli {

struct JunitCase {
  enum class Outcome { Passed, Failed, Error, Skipped };
  std::string name;
  Outcome outcome = Outcome::Passed;
  std::string message; ///< one line on why it did not pass
  std::string detail;
  double seconds = 0;
};

struct JunitSuite {
  std::string name;
  std::vector<JunitCase> cases;
};

/// Well-formed whatever bytes the texts hold.
std::string junitXml(const std::vector<JunitSuite>& suites);

} // namespace zesim::cli
