#include "cli/fuzz_program.h"

#include "cli/execution.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "cli/trial.h"
#include "mockdriver/topology/writer.h"
#include "support/quoting.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <unistd.h>

namespace zesim::cli {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t defaultCases = 100;
constexpr double defaultTimeoutSeconds = 60;
constexpr size_t mostFailures = 10;
constexpr size_t functionsInSymptom = 3;

/// What stays the same while a machine shrinks: no device names, sizes or counts.
std::string symptomOf(const report::Finding& finding) {
  std::string symptom(ruleName(finding.rule));
  for (size_t i = 0; i < std::min(finding.functions.size(), functionsInSymptom); ++i)
    symptom += " " + finding.functions[i];
  return symptom;
}

struct Failure {
  std::string symptom;
  uint64_t index = 0; ///< of the case that showed it first
  Trial trial;
  bool statusOnly = false; ///< no finding, crash or time-out
};

struct Interrupted : std::exception {};

class Fuzzer {
public:
  Fuzzer(Launch launch, FuzzPlan plan) : launch_(std::move(launch)), plan_(std::move(plan)) {}

  int run() {
    try {
      std::vector<Failure> failures = search();
      if (failures.empty())
        return anythingLost() ? exitOwnError : sayClean();
      // A bare status often follows from a finding, or only says that the machine does not suit the program.
      if (!std::ranges::all_of(failures, &Failure::statusOnly))
        std::erase_if(failures, [](const Failure& failure) { return failure.statusOnly; });
      say(fmt::format("{} in {}; shrinking", counted(failures.size(), "distinct failure"), counted(cases_, "case")));
      for (Failure& failure : failures)
        present(shrink(std::move(failure)));
      return exitStatus(presented_, launch_.failOn);
    } catch (const Interrupted&) {
      return 128 + supervisor_.interruption();
    }
  }

private:
  Launch launchFor(const Trial& trial) const {
    Launch launch = launch_;
    trial.applyTo(launch.options);
    return launch;
  }

  /// The machine and the conditions, as one text.
  std::string keyOf(const Trial& trial) const {
    return topology::write(trial.machine) + launchFor(trial).repeatCommand("");
  }

  Run execute(const Trial& trial) {
    Run run = cli::execute(supervisor_, launchFor(trial), trial.machine);
    if (supervisor_.interruption() != 0)
      throw Interrupted();
    return run;
  }

  /// Failures shrink through the same small machines, so each is run once.
  const Run& remembered(const Trial& trial) {
    const std::string key = keyOf(trial);
    const auto known = runs_.find(key);
    return known != runs_.end() ? known->second : runs_.emplace(key, execute(trial)).first->second;
  }

  std::vector<std::string> symptoms(const Run& run) const {
    std::vector<std::string> all;
    std::ranges::transform(run.failing(launch_.failOn), std::back_inserter(all), symptomOf);
    if (all.empty() && run.process.exitCode != 0 && run.process.exitCode != exitSkipped)
      all.push_back(run.ending());
    return all;
  }

  bool shows(const Run& run, const Failure& failure) const {
    return run.ownErrors.empty() && std::ranges::count(symptoms(run), failure.symptom) != 0;
  }

  std::vector<Failure> search() {
    const auto start = std::chrono::steady_clock::now();
    const auto inTime = [&] {
      return !plan_.seconds || std::chrono::steady_clock::now() - start < std::chrono::duration<double>(*plan_.seconds);
    };
    const uint64_t limit = plan_.cases.value_or(plan_.seconds ? UINT64_MAX : defaultCases);
    std::vector<Failure> failures;
    for (uint64_t index = plan_.shard - 1; index < limit && inTime(); index += plan_.shards) {
      const Trial trial = generateTrial(plan_.seed, index);
      const Run run = execute(trial);
      if (!run.ownErrors.empty()) {
        lost(fmt::format("case {}: {}; the program {}", index, run.ownErrors[0], run.ending()));
        break;
      }
      ++cases_;
      skipped_ += run.process.exitCode == exitSkipped ? 1 : 0;
      const bool statusOnly = run.failing(launch_.failOn).empty() && !run.crashed() && !run.process.timedOut;
      for (const std::string& symptom : symptoms(run)) {
        if (std::ranges::count(failures, symptom, &Failure::symptom) == 0 && failures.size() < mostFailures) {
          failures.push_back({symptom, index, trial, statusOnly});
          runs_.emplace(keyOf(trial), run);
        }
      }
      // Every further hang would cost a whole time-out.
      if (failures.size() == mostFailures || run.process.timedOut)
        break;
    }
    return failures;
  }

  Failure shrink(Failure failure) {
    const auto stillFails = [&](const Trial& trial) { return shows(remembered(trial), failure); };
    while (true) {
      const std::vector<Trial> candidates = simplerTrials(failure.trial);
      const auto simpler = std::ranges::find_if(candidates, stillFails);
      if (simpler == candidates.end())
        return failure;
      failure.trial = *simpler;
    }
  }

  std::string repeatCommand(const Trial& trial, const std::string& path) {
    Launch launch = launchFor(trial);
    if (!remembered(trial).process.timedOut)
      launch.timeoutSeconds.reset();
    return launch.repeatCommand(path);
  }

  std::optional<std::string> save(const Failure& failure) {
    const fs::path stem = fs::path(plan_.outDirectory) / fmt::format("fuzz-{}-{}", plan_.seed, failure.index);
    const SavedFile file = saveYaml(stem, [&](const std::string& path) {
      return topology::write(failure.trial.machine, {.header = "Repeat with: " + repeatCommand(failure.trial, path)});
    });
    return file.isWritten ? std::optional(file.path) : std::nullopt;
  }

  void present(const Failure& failure) {
    if (!presentedKeys_.insert(keyOf(failure.trial)).second)
      return;
    // A last run, from the file, makes the finding cite its lines, and shows whether the failure repeats.
    Trial saved = failure.trial;
    const std::optional<std::string> path = save(failure);
    saved.machine.name = path.value_or(saved.machine.name);
    Run run = execute(saved);
    const bool repeats = shows(run, failure);
    if (!repeats)
      run = remembered(failure.trial);

    std::string text =
        fmt::format("Case {} shrinks to {} and {}: {}\n", failure.index, counted(saved.machine.cards.size(), "device"),
                    counted(saved.machine.links.size(), "one-way link"), run.summary());
    std::vector<report::Finding> findings = run.failing(launch_.failOn);
    if (const auto found = std::ranges::find(findings, failure.symptom, symptomOf); found != findings.end()) {
      std::erase_if(found->notes, [](const report::Note& note) { return note.label == "repeat"; });
      text += render(*found, report::wantsColour(STDOUT_FILENO));
    }
    if (!repeats)
      text += "It does not fail every time.\n";
    if (!path)
      text += printable("With this as FILE:\n" + topology::write(saved.machine));
    print(text + printable("Repeat with: " + repeatCommand(failure.trial, path.value_or("FILE"))) + "\n\n");
    presented_.push_back(std::move(run));
  }

  int sayClean() const {
    if (cases_ == skipped_)
      throw std::runtime_error(cases_ == 0 ? "no case was run" : "the program declined every machine, by status 77");
    print(fmt::format("No failure in {} of seed {}{}\n", counted(cases_, "case"), plan_.seed,
                      skipped_ == 0 ? "" : fmt::format("; the program declined {}", skipped_)));
    return 0;
  }

  Launch launch_;
  FuzzPlan plan_;
  Supervisor supervisor_;
  uint64_t cases_ = 0, skipped_ = 0;
  std::map<std::string, Run> runs_; ///< by keyOf
  std::set<std::string> presentedKeys_;
  std::vector<Run> presented_;
};

} // namespace

int fuzzProgram(Launch launch, const FuzzPlan& plan) {
  launch.check();
  launch.quiet = true;
  launch.timeoutSeconds = launch.timeoutSeconds.value_or(defaultTimeoutSeconds);
  if (!plan.outDirectory.empty())
    fs::create_directories(plan.outDirectory);
  return Fuzzer(std::move(launch), plan).run();
}

} // namespace zesim::cli
