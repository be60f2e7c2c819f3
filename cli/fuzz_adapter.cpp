#include "cli/fuzz_adapter.h"

#include "cli/formats/faults.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "mockdriver/topology/reader.h"
#include "proof/run/counterexamples.h"
#include "proof/run/inspection.h"
#include "proof/steps/scenario_file.h"
#include "support/quoting.h"

#include <fmt/core.h>

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace zesim::cli {
namespace {

/// A terminal gets one line that is rewritten; a log gets a new line now and then.
class ProgressLine {
public:
  void show(const proof::FuzzProgress& progress) {
    constexpr double logIntervalSeconds = 10;
    const std::string text = fmt::format("{} in {:.0f} s, {} failed", counted(progress.cases, "case"), progress.seconds,
                                         progress.failedCases);
    if (terminal_) {
      printError(text + "\r");
    } else if (progress.seconds >= lastLogged_ + logIntervalSeconds) {
      printError(text + "\n");
      lastLogged_ = progress.seconds;
    }
  }

  void erase() const {
    if (terminal_)
      printError("\x1b[K");
  }

private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  double lastLogged_ = 0;
};

void printCoverage(const proof::Coverage& coverage, const proof::Profile& profile) {
  Rows reached;
  for (size_t point = 0; point < coverage.size(); ++point)
    // Most of those that another adapter does not reach are not generated for it.
    if (profile.promises || coverage[point] > 0)
      reached.push_back({std::string(proof::coveragePointNames[point]), std::to_string(coverage[point])});
  print("Steps that reached a rare situation:\n" + table(reached));
}

/// The search of one adapter.
class AdapterFuzzer {
public:
  AdapterFuzzer(SubjectOptions& subjects, const FoundAdapter& adapter, proof::FuzzRequest request,
                std::string directory)
      : subjects_(subjects), adapter_(adapter), profile_(adapter.subject.profile), request_(std::move(request)),
        directory_(std::move(directory)) {
    request_.waivers = subjects.waiversFor(profile_);
  }

  SearchRecord run() {
    const std::string shard = request_.shards > 1 ? fmt::format(", shard {}/{}", request_.shard, request_.shards) : "";
    print(fmt::format("Checking {}{}, seed {}{}\n", subjects_.hasRuntime() ? "" : "the adapter's properties ",
                      describe(adapter_), request_.seed, shard));
    sayWhatIsSkipped(adapter_);
    if (profile_.kernels && adapter_.subject.runtime)
      proof::compileKernels();
    // Children then find them loaded.
    for (const std::string& library : adapter_.dependencies)
      dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);

    const proof::Property property = proof::propertyOf(adapter_.subject);
    ProgressLine line;
    const proof::FuzzResult result =
        proof::fuzz(request_, adapter_.subject, property, [&](const proof::FuzzProgress& now) { line.show(now); });
    line.erase();
    printCoverage(result.coverage, profile_);
    for (size_t index = 0; index < request_.waivers.size(); ++index)
      if (result.waiversUsed[index])
        subjects_.markUsed(request_.waivers[index]);

    SearchRecord record{subjects_.hasRuntime() ? adapter_.name : "",
                        fmt::format("{} run with seed {}", counted(result.cases, "case"), request_.seed),
                        result.seconds};
    for (const proof::Counterexample& example :
         proof::counterexamplesOf(result.sightings, request_, profile_, property))
      record.faults.push_back(report(example));
    const auto waived = std::ranges::count(record.faults, true, &ShrunkFault::waived);
    if (!record.faults.empty())
      print(fmt::format("{}, {} waived\n", counted(record.faults.size(), "distinct fault"), waived));
    print(fmt::format("{} in {:.1f} s on {}, {} failed\n", record.summary, result.seconds,
                      counted(result.jobs, "worker"), waived == std::ssize(record.faults) ? 0 : result.failedCases));
    return record;
  }

private:
  ShrunkFault report(const proof::Counterexample& example) {
    const proof::Scenario& scenario = example.scenario;
    const proof::Failure& failure = example.failure;
    const proof::Waiver* waiver = subjects_.waive(profile_, failure);
    const std::string note = example.replays ? "" : " (seen once: the case passes when it runs alone)";
    ShrunkFault fault{std::string(nameOf(failure.invariant)),
                      failure.message + note,
                      "",
                      "",
                      waiver != nullptr,
                      waiver ? waiver->reason : ""};
    fault.scenario = proof::writeScenario(
        scenario, fmt::format("Shrunk from case {} of `zesim fuzz --seed {}`{}.\n{}", example.caseNumber, request_.seed,
                              subjects_.hasRuntime() ? " on " + describe(adapter_) : "", proof::describe(failure)));
    const std::string stem = fmt::format("{}seed-{}-case-{}", subjects_.hasRuntime() ? profile_.adapter + "-" : "",
                                         request_.seed, example.caseNumber);
    fault.path =
        saveYaml(std::filesystem::path(directory_) / stem, [&](const std::string&) { return fault.scenario; }).path;

    std::vector<std::string> repeat = {"zesim", "scenario"};
    std::ranges::move(subjects_.argumentsFor(adapter_), std::back_inserter(repeat));
    repeat.push_back(fault.path);
    std::string text =
        fmt::format("case {} {}{}\n", example.caseNumber, proof::describe(failure, waiver ? "waived" : "failed"), note);
    if (waiver) {
      text += fmt::format("  {}: {}\n", waiver->place, waiver->reason);
    } else {
      text += fmt::format("  shrunk to {} and {}:\n", counted(scenario.machine.cards.size(), "card"),
                          counted(scenario.steps.size(), "step"));
      for (const proof::Step& step : scenario.steps)
        text += "    " + proof::writeStep(scenario.machine, step) + "\n";
      if (subjects_.hasRuntime())
        text += "  waive:  " + proof::suggestWaiver(failure, profile_) + "\n";
    }
    print(printable(text) + "  repeat: " + shellCommand(repeat) + "\n");
    return fault;
  }

  SubjectOptions& subjects_;
  const FoundAdapter& adapter_;
  const proof::Profile& profile_;
  proof::FuzzRequest request_;
  std::string directory_;
};

} // namespace

int fuzzAdapters(SubjectOptions& subjects, proof::FuzzRequest request, const FuzzOutputs& outputs) {
  if (const auto status = subjects.relaunch())
    return *status;
  const std::vector<FoundAdapter> adapters = subjects.open();
  if (!outputs.directory.empty())
    std::filesystem::create_directories(outputs.directory);
  Reports reports({outputs.report, outputs.junit}, subjects.waiverSources());

  if (request.seconds)
    *request.seconds /= static_cast<double>(adapters.size());
  std::vector<SearchRecord> searches;
  searches.reserve(adapters.size());
  for (const FoundAdapter& adapter : adapters)
    searches.push_back(AdapterFuzzer(subjects, adapter, request, outputs.directory).run());
  subjects.printUnusedWaivers();

  reports.write(outputs.report, [&] { return faultsJson(searches); });
  reports.write(outputs.junit, [&] { return faultsJunit(searches); });
  const auto failed = [](const SearchRecord& search) {
    return !std::ranges::all_of(search.faults, &ShrunkFault::waived);
  };
  return std::ranges::any_of(searches, failed) ? exitFinding : 0;
}

} // namespace zesim::cli
