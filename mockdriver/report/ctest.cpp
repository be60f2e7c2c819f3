#include "mockdriver/report/ctest.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>

namespace zesim::report {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view shownLater = " is shown when `zesim run` ends";
constexpr std::string_view pidLabel = "pid ";

/// The last, since a ctest that another one started has inherited that one's log.
std::string openLogOf(uint64_t ctest) {
  std::string log;
  std::error_code error;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", ctest), error), end; entry != end;
       entry.increment(error)) {
    const fs::path file = fs::read_symlink(entry->path(), error);
    if (file.filename().string().starts_with("LastTest"))
      log = file;
  }
  return log;
}

} // namespace

std::optional<CtestClue> findCtest(uint64_t runPid) {
  const std::vector<host::Ancestor> line = host::descentFrom(runPid);
  for (size_t child = line.size(); child-- > 1;) {
    if (line[child - 1].name != "ctest")
      continue;
    CtestClue clue{openLogOf(line[child - 1].pid)};
    std::ifstream words(fmt::format("/proc/{}/cmdline", line[child].pid));
    for (std::string word; std::getline(words, word, '\0');)
      clue.command.push_back(word);
    return clue;
  }
  return std::nullopt;
}

std::string lineForCapturedOutput(std::string_view what, const host::Process& process) {
  return fmt::format("zesim: {} of {}{}\n", what, process.describe(), shownLater);
}

CtestLogs::Log CtestLogs::read(const std::string& path) {
  // ctest renames the log as it ends.
  std::ifstream file(path);
  if (!file)
    file.open(path.substr(0, path.rfind(".tmp")));
  Log log;
  std::string test, previous;
  for (std::string line; std::getline(file, line); previous = std::move(line)) {
    constexpr std::string_view testLabel = " Test: ", commandLabel = "Command: ";
    if (const size_t name = previous.find(testLabel); name != std::string::npos && line.starts_with(commandLabel)) {
      test = previous.substr(name + testLabel.size());
      log.byCommand[line.substr(commandLabel.size())].insert(test);
    } else if (const size_t pid = line.rfind(pidLabel); pid != std::string::npos && line.ends_with(shownLater)) {
      log.byPid[std::strtoull(&line[pid + pidLabel.size()], nullptr, 10)] = test;
    }
  }
  return log;
}

std::string CtestLogs::testOf(const CtestClue& clue, uint64_t pid) {
  const auto [entry, isNew] = logs_.try_emplace(clue.log);
  Log& log = entry->second;
  if (isNew)
    log = read(clue.log);
  if (const auto test = log.byPid.find(pid); test != log.byPid.end())
    return test->second;
  // The test kept its stderr from ctest. A script's command follows its interpreter, and that one's option.
  constexpr size_t mostAddedWords = 2;
  for (size_t skipped = 0; skipped <= mostAddedWords && skipped < clue.command.size(); ++skipped) {
    const std::string command = fmt::format("\"{}\"", fmt::join(std::span(clue.command).subspan(skipped), "\" \""));
    if (const auto tests = log.byCommand.find(command); tests != log.byCommand.end())
      return fmt::format("{}", fmt::join(tests->second, " or "));
  }
  return fmt::format("ctest's test that runs {}", fmt::join(clue.command, " "));
}

} // namespace zesim::report
