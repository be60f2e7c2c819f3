#include "cli/formats/report.h"

#include "cli/formats/json.h"

#include <nlohmann/json.hpp>

namespace zesim::cli {
namespace {

Json findingJson(const report::Finding& finding) {
  Json notes = Json::array();
  for (const report::Note& note : finding.notes)
    notes.push_back({{"label", note.label}, {"text", note.text}});
  Json processes = Json::array();
  for (const host::Process& process : finding.processes)
    processes.push_back(
        {{"pid", process.pid}, {"program", process.program}, {"rank", process.rank ? Json(*process.rank) : Json()}});
  return {{"rule", ruleName(finding.rule)},
          {"severity", severityName(severityOf(finding.rule))},
          {"message", finding.message},
          {"count", finding.count},
          {"notes", notes},
          {"functions", finding.functions},
          {"tests", finding.tests},
          {"processes", processes}};
}

Json runJson(const Run& run) {
  Json findings = Json::array(), calls = Json::object();
  for (const report::Finding& finding : run.record.findings)
    findings.push_back(findingJson(finding));
  for (const auto& [function, count] : run.record.calls)
    calls[std::string(functionName(function))] = count;
  return {{"topology", run.machine},
          {"exit_code", run.process.exitCode},
          {"timed_out", run.process.timedOut},
          {"errors", run.ownErrors},
          {"findings", findings},
          {"calls", calls}};
}

} // namespace

std::string reportJson(const std::vector<Run>& runs) {
  Json list = Json::array();
  for (const Run& run : runs)
    list.push_back(runJson(run));
  return dump({{"version", 1}, {"runs", list}}, 2) + "\n";
}

} // namespace zesim::cli
