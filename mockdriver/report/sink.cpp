#include "mockdriver/report/sink.h"

#include "mockdriver/host/running_test.h"
#include "mockdriver/report/journal_writer.h"
#include "mockdriver/report/mailbox.h"
#include "mockdriver/report/options.h"
#include "mockdriver/report/suppressions.h"
#include "mockdriver/topology/reader.h"
#include "support/quoting.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <map>
#include <set>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace zesim::report {
namespace {

/// In one piece, so that processes do not interleave, and past stdio, whose lock a crashing thread may hold.
/// False if it was not all written.
bool printError(std::string_view text) {
  // Where stderr was closed, a file of the simulator's may have its number. Those close at exec, and no stderr does.
  if (fcntl(STDERR_FILENO, F_GETFD) != 0)
    return false;
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written < 0 && errno != EINTR)
      return false;
    text.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
  }
  return true;
}

void printLine(std::string_view text) {
  printError(printable(text) + (text.ends_with('\n') ? "" : "\n"));
}

class ProcessSink final : public Sink {
public:
  explicit ProcessSink(const Options& options) : options_(options) {
    if (!options.suppressionFile.empty())
      suppressions_ = loadSuppressions(options.suppressionFile);
    if (options.journalDirectory.empty())
      return;
    try {
      journal_.emplace(options.journalDirectory);
    } catch (const std::system_error& error) {
      throw topology::InputError(
          fmt::format("{} cannot reach the journal of `zesim run`: {}", host::thisProcess().program, error.what()));
    }
    journal_->started(options.ledgerFile);
  }

  bool suppresses(Rule rule, std::string_view call, const std::vector<std::string>& callers) override {
    if (suppressions_.empty())
      return false;
    std::vector<std::string> functions = callers;
    if (!call.empty())
      functions.emplace_back(call);
    const auto [known, isNew] = suppressed_.try_emplace({rule, functions});
    if (isNew)
      known->second = suppress(rule, functions);
    return known->second;
  }

  size_t add(const Finding& first) override {
    Finding finding = first;
    finding.processes = {host::thisProcess()};
    if (!ctestCase_.empty())
      finding.tests.push_back(ctestCase_);
    if (!options_.repeatCommand.empty() && std::ranges::count(finding.notes, "repeat", &Note::label) == 0)
      finding.notes.push_back({"repeat", options_.repeatCommand});
    // The journal comes first: printing can end the process, by SIGPIPE.
    noteCtest();
    const std::optional<size_t> position = journal_ ? journal_->finding(finding) : std::nullopt;
    entries_.push_back({finding.rule, position, {finding.tests.begin(), finding.tests.end()}});
    show(render(finding, options_.colour), fmt::format("the {} finding", ruleName(finding.rule)), position,
         finding.cause);
    return entries_.size() - 1;
  }

  void repeated(size_t finding, const std::string* test) override {
    Entry& entry = entries_.at(finding);
    if (entry.position)
      journal_->repeated(*entry.position);
    if (!test || !entry.tests.insert(*test).second)
      return;
    if (entry.position)
      journal_->repeatedIn(*entry.position, *test);
    else
      printLine(fmt::format("zesim: the test {} repeats an earlier {} finding", *test, ruleName(entry.rule)));
  }

  void failed(std::string_view text) override {
    if (!journal_ || !journal_->failure(text)) // the command prints what is recorded
      printLine("zesim: " + std::string(text));
  }

  std::span<uint64_t> callCounts() override { return journal_ ? journal_->callCounts() : ownCounts_; }

  void faultFired(Function function, uint64_t nth) override {
    if (journal_)
      journal_->faultFired(function, nth);
  }

  void callSite(Function function, uint64_t nth, std::string_view key, std::string_view where,
                std::span<const std::string> callers) override {
    if (journal_)
      journal_->callSite(function, nth, key, where, callers);
  }

  void traceSlice(const TraceSlice& slice) override {
    if (journal_)
      journal_->slice(slice);
  }

  void traceMemory(std::string_view device, uint64_t timeNs, uint64_t bytesInUse) override {
    if (journal_)
      journal_->memory(device, timeNs, bytesInUse);
  }

  bool timeIsUp() const override { return journal_ && journal_->timeIsUp(); }

  bool explainTimeOut(const std::function<std::vector<Note>()>& describeWaits) override {
    journal_->setExplaining(true);
    std::vector<Note> notes = describeWaits();
    const bool anyWaits = !notes.empty();
    if (anyWaits) {
      notes.push_back({"process", host::thisProcess().describe()});
      if (const std::string* test = host::runningTest())
        notes.push_back({"test", *test});
      std::string text = "the time is up; these are waiting:\n";
      for (const Note& note : notes)
        text += render(note, false);
      noteCtest();
      show(text, "the time-out", journal_->waits(text), text);
    }
    journal_->setExplaining(false);
    return anyWaits;
  }

  void forked(const std::string& ledgerFile) override {
    entries_.clear();
    pointedTo_.clear();
    ownCounts_.fill(0);
    lookedForCtest_ = false;
    if (journal_) {
      journal_->forked();
      journal_->started(ledgerFile);
    }
  }

private:
  struct Entry {
    Rule rule;
    std::optional<size_t> position; ///< in the journal
    std::set<std::string> tests;
  };

  void noteCtest() {
    if (journal_ && !std::exchange(lookedForCtest_, true))
      if (const std::optional<CtestClue> clue = findCtest(options_.runPid))
        journal_->ctest(*clue);
  }

  /// The command's log gets each cause once: from the first process whose stderr it is, or else from the command.
  /// A test runner or launcher may pass on what it captures or drop it, so it gets only a line that says `what`.
  void show(std::string_view text, std::string_view what, std::optional<size_t> position, std::string_view cause) {
    struct stat file{};
    fstat(STDERR_FILENO, &file);
    if (position && journal_->isLog(file.st_dev, file.st_ino)) {
      if (journal_->isFirstToShow(cause) && printError(text))
        journal_->shown(*position);
    } else if (!position || (S_ISREG(file.st_mode) && file.st_nlink != 0)) { // a log file of the process's own
      printError(text);
    } else if (pointedTo_.emplace(what, host::runningTest()).second) {
      printLine(lineForCapturedOutput(what, host::thisProcess()));
    }
  }

  bool suppress(Rule rule, const std::vector<std::string>& functions) {
    const std::vector<size_t> matches = findMatches(suppressions_, rule, functions);
    for (const size_t index : matches)
      if (used_.insert(index).second && journal_)
        journal_->suppressed(index);
    return !matches.empty();
  }

  Options options_;
  std::string ctestCase_ = ctestCaseFromEnvironment();
  std::vector<Suppression> suppressions_;
  std::set<size_t> used_;
  std::map<std::pair<Rule, std::vector<std::string>>, bool> suppressed_; ///< since matching patterns is slow
  std::vector<Entry> entries_;
  std::optional<JournalWriter> journal_;
  std::set<std::pair<std::string, const std::string*>> pointedTo_; ///< in captured output, during each test
  bool lookedForCtest_ = false;
  std::array<uint64_t, functionCount> ownCounts_{}; ///< used where there is no journal
};

} // namespace

std::unique_ptr<Sink> makeProcessSink(const Options& options) {
  return std::make_unique<ProcessSink>(options);
}

void reportStartFailure(std::string_view message) {
  const std::string directory = journalDirectoryFromEnvironment();
  try {
    if (!directory.empty() && JournalWriter(directory).failure(message))
      return;
  } catch (const std::runtime_error&) {
    Mailbox::post(directory, message); // the run may be over, so it is printed too
  }
  printLine("zesim: " + std::string(message));
}

} // namespace zesim::report
