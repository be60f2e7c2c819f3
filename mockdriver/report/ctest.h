#pragma once

#include "mockdriver/host/identity.h"

#include <map>
#include <set>

/// ctest does not tell a test its name, but its log gives each test's command and output. So a process notes where
/// that log is, and the command looks the name up when the run is over.
namespace zesim::report {

struct CtestClue {
  std::string log;                  ///< the path under which ctest is writing it
  std::vector<std::string> command; ///< of ctest's child
};

/// Nothing unless there is a ctest between `zesim run` and the calling process.
std::optional<CtestClue> findCtest(uint64_t runPid);

/// The line that stands for `what` in a stderr that someone has captured. CtestLogs knows the process by it.
std::string lineForCapturedOutput(std::string_view what, const host::Process& process);

class CtestLogs {
public:
  /// Where the log does not tell, as for a test that never ended, it gives the command.
  std::string testOf(const CtestClue& clue, uint64_t pid);

private:
  struct Log {
    std::map<uint64_t, std::string> byPid;
    std::map<std::string, std::set<std::string>> byCommand;
  };
  static Log read(const std::string& path);

  std::map<std::string, Log> logs_;
};

} // namespace zesim::report
