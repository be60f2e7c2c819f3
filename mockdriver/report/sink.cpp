#include "mockdriver/report/sink.h"

#include "mockdriver/report/journal_writer.h"
#include "mockdriver/report/options.h"
#include "mockdriver/report/suppressions.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/words.h"

#include <algorithm>
#include <array>
#include <map>
#include <system_error>
#include <unistd.h>

namespace zesim::report {
namespace {

/// In one piece, so that processes do not interleave, and past stdio, whose lock a crashing thread may hold.
void printError(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written < 0 && errno != EINTR)
      return;
    text.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
  }
}

void printLine(std::string_view text) {
  printError(topology::printable(text) + (text.ends_with('\n') ? "" : "\n"));
}

class ProcessSink final : public Sink {
public:
  explicit ProcessSink(const Options& options) : options_(options) {
    if (!options.suppressionFile.empty())
      suppressions_ = loadSuppressions(options.suppressionFile);
    used_.resize(suppressions_.size());
    openJournal();
  }

  bool suppresses(Rule rule, std::string_view call, const std::vector<std::string>& callers) override {
    if (suppressions_.empty())
      return false;
    Finding finding{.rule = rule, .functions = callers};
    if (!call.empty())
      finding.functions.emplace_back(call);
    const auto [known, isNew] = suppressed_.try_emplace({rule, finding.functions});
    if (isNew)
      known->second = suppress(finding);
    return known->second;
  }

  size_t add(const Finding& finding) override {
    Entry& entry = entries_.emplace_back(Entry{finding});
    if (!options_.repeatCommand.empty() && std::ranges::count(finding.notes, "repeat", &Note::label) == 0)
      entry.finding.notes.push_back({"repeat", options_.repeatCommand});
    // The journal comes first: printing can end the process, by SIGPIPE.
    if (journal_)
      entry.position = journal_->finding(entry.finding);
    printError(render(entry.finding, options_.colour));
    return entries_.size() - 1;
  }

  void repeated(size_t finding) override {
    if (!journal_)
      return;
    Entry& entry = entries_.at(finding);
    if (entry.position) {
      journal_->repeated(*entry.position);
    } else { // so far it is only in the parent's journal
      entry.finding.count = 1;
      entry.position = journal_->finding(entry.finding);
    }
  }

  void say(std::string_view text) override { printLine(text); }

  void failed(std::string_view text) override {
    if (journal_)
      journal_->failure(text);
    printLine("zesim: " + std::string(text));
  }

  std::span<uint64_t> callCounts() override { return journal_ ? journal_->callCounts() : ownCounts_; }

  void faultFired(Function function, uint64_t nth) override {
    if (journal_)
      journal_->faultFired(function, nth);
  }

  void callSite(Function function, uint64_t nth, std::string_view where,
                std::span<const std::string> callers) override {
    if (journal_ && options_.recordCallSites)
      journal_->callSite(function, nth, where, callers);
  }

  void traceSlice(const TraceSlice& slice) override {
    if (journal_ && options_.trace)
      journal_->slice(slice);
  }

  void traceMemory(std::string_view device, uint64_t timeNs, uint64_t bytesInUse) override {
    if (journal_ && options_.trace)
      journal_->memory(device, timeNs, bytesInUse);
  }

  bool timeIsUp() const override { return journal_ && journal_->timeIsUp(); }

  void forked() override {
    for (Entry& entry : entries_)
      entry.position.reset();
    ownCounts_.fill(0);
    journal_.reset();
    try {
      openJournal();
    } catch (const topology::InputError& error) {
      printLine(std::string("zesim: ") + error.what());
    }
  }

private:
  struct Entry {
    Finding finding;
    std::optional<size_t> position; ///< in this process's journal
  };

  void openJournal() {
    if (options_.journalDirectory.empty())
      return;
    try {
      journal_.emplace(options_.journalDirectory);
    } catch (const std::system_error& error) {
      throw topology::InputError(std::string("cannot report to `zesim run`, which may have ended: ") + error.what());
    }
    journal_->started();
  }

  /// Every entry that matches counts as used.
  bool suppress(const Finding& finding) {
    bool suppressed = false;
    for (size_t i = 0; i < suppressions_.size(); ++i) {
      if (!suppressions_[i].matches(finding))
        continue;
      suppressed = true;
      if (journal_ && !used_[i])
        journal_->suppressed(i);
      used_[i] = true;
    }
    return suppressed;
  }

  Options options_;
  std::vector<Suppression> suppressions_;
  std::vector<bool> used_;
  std::map<std::pair<Rule, std::vector<std::string>>, bool> suppressed_; ///< since matching patterns is slow
  std::vector<Entry> entries_;
  std::optional<JournalWriter> journal_;
  std::array<uint64_t, functionCount> ownCounts_{}; ///< used where there is no journal
};

} // namespace

std::unique_ptr<Sink> makeProcessSink(const Options& options) {
  return std::make_unique<ProcessSink>(options);
}

void reportStartFailure(std::string_view message) {
  printLine("zesim: " + std::string(message));
  try {
    if (const std::string directory = journalDirectoryFromEnvironment(); !directory.empty())
      JournalWriter(directory).failure(message);
  } catch (const std::system_error&) {
    return; // with no journal, the command says that the simulator never started
  }
}

} // namespace zesim::report
