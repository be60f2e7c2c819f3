#include "mockdriver/report/options.h"

#include "mockdriver/host/identity.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "mockdriver/topology/words.h"
#include "support/environment.h"
#include "support/text.h"

#include <fmt/core.h>

#include <cstdlib>
#include <unistd.h>

namespace zesim::report {
namespace {

using topology::InputError;

constexpr const char* topologyVariable = "ZESIM_TOPOLOGY";
constexpr const char* scheduleVariable = "ZESIM_SCHEDULE";
constexpr const char* seedVariable = "ZESIM_SEED";
constexpr const char* graceVariable = "ZESIM_GRACE";
constexpr const char* failVariable = "ZESIM_FAIL";
constexpr const char* suppressVariable = "ZESIM_SUPPRESS";
constexpr const char* kernelRacesVariable = "ZESIM_KERNEL_RACES";
constexpr const char* strictVariable = "ZESIM_STRICT";
constexpr const char* subGroupVariable = "ZESIM_SUB_GROUP_SIZE";
constexpr const char* breakVariable = "ZESIM_BREAK_ON_ERROR";
constexpr const char* kernelCacheVariable = "ZESIM_KERNEL_CACHE";
constexpr const char* maskVariable = "ZE_AFFINITY_MASK";
constexpr const char* hierarchyVariable = "ZE_FLAT_DEVICE_HIERARCHY";
constexpr const char* enginesVariable = "ZEX_NUMBER_OF_CCS";

// Between the command and the driver of the same release. They may change at any time.
constexpr const char* journalVariable = "ZESIM_INTERNAL_JOURNAL";
constexpr const char* repeatVariable = "ZESIM_INTERNAL_REPEAT";
constexpr const char* runPidVariable = "ZESIM_INTERNAL_RUN";
constexpr const char* isolatedVariable = "ZESIM_INTERNAL_ISOLATED";
constexpr const char* ctestCaseVariable = "ZESIM_INTERNAL_TEST";
constexpr const char* traceVariable = "ZESIM_INTERNAL_TRACE";
constexpr const char* callSitesVariable = "ZESIM_INTERNAL_CALL_SITES";

constexpr std::string_view scheduleNames[] = {"late", "eager", "random"};
constexpr std::string_view hierarchyNames[] = {"", "COMPOSITE", "FLAT", "COMBINED"};

/// Leaves `target` alone if the variable is unset or blank.
template <class Target, class Parser>
void readVariable(const char* name, Target& target, Parser parser) {
  const std::string text = variable(name);
  try {
    if (!trim(text).empty())
      target = parser(trim(text));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

std::vector<topology::CallFault> parseFaults(std::string_view list) {
  std::vector<topology::CallFault> faults;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    if (!trim(item).empty())
      topology::addCallFault(faults, item);
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return faults;
}

std::chrono::milliseconds parseGrace(std::string_view text) {
  const uint64_t nanoseconds = topology::parseDuration(text);
  return std::chrono::milliseconds(nanoseconds / 1'000'000 + (nanoseconds % 1'000'000 != 0));
}

std::string kernelCacheDirectory() {
  if (const std::string chosen = variable(kernelCacheVariable); !chosen.empty())
    return topology::findWord(chosen, {"off", "0"}) ? "" : chosen;
  const std::string cache = cacheFolder();
  return cache.empty() ? "" : cache + "/kernels";
}

} // namespace

std::string ledgerFile(const Options& options) {
  std::string path = options.journalDirectory + "/ledger";
  if (options.isolated)
    if (const std::vector<host::Ancestor> line = host::descentFrom(options.runPid); !line.empty()) {
      const host::Ancestor& branch = line[line.size() > 1 ? 1 : 0]; // the first is the program
      path += fmt::format("-{}-{}", branch.pid, branch.startTime);
    }
  return path;
}

std::string_view scheduleName(Schedule schedule) {
  return scheduleNames[static_cast<size_t>(schedule)];
}

Schedule parseSchedule(std::string_view name) {
  const topology::Names names(std::begin(scheduleNames), std::end(scheduleNames));
  return static_cast<Schedule>(topology::chooseWord("schedule", name, names));
}

uint32_t parseSubGroupSize(std::string_view text) {
  return 8U << topology::chooseWord("sub-group size", text, {"8", "16", "32"});
}

bool wantsColour(int descriptor) {
  return variable("NO_COLOR").empty() && variable("TERM") != "dumb" && isatty(descriptor) != 0;
}

std::string journalDirectoryFromEnvironment() {
  return variable(journalVariable);
}

std::string ctestCaseFromEnvironment() {
  return variable(ctestCaseVariable);
}

Options inheritedOptions() {
  Options options;
  options.topology = variable(topologyVariable);
  readVariable(scheduleVariable, options.schedule, parseSchedule);
  readVariable(seedVariable, options.seed, [](std::string_view text) { return topology::parseNumber(text); });
  readVariable(graceVariable, options.grace, parseGrace);
  readVariable(failVariable, options.faults, parseFaults);
  readVariable(kernelRacesVariable, options.kernelRaces, topology::parseBoolean);
  readVariable(strictVariable, options.strict, topology::parseBoolean);
  readVariable(subGroupVariable, options.subGroupSize, parseSubGroupSize);
  readVariable(breakVariable, options.breakOnError, topology::parseBoolean);
  options.suppressionFile = variable(suppressVariable);
  options.kernelCacheDirectory = kernelCacheDirectory();
  options.colour = wantsColour(STDERR_FILENO);

  options.affinityMask = variable(maskVariable);
  options.computeEngines = variable(enginesVariable);
  // The specification gives three spellings. Any other leaves the default.
  for (size_t i = 0; i < std::size(hierarchyNames); ++i)
    if (variable(hierarchyVariable) == hierarchyNames[i])
      options.hierarchy = static_cast<Hierarchy>(i);

  options.journalDirectory = journalDirectoryFromEnvironment();
  readVariable(runPidVariable, options.runPid, [](std::string_view text) { return topology::parseNumber(text); });
  options.repeatCommand = variable(repeatVariable);
  options.trace = !variable(traceVariable).empty();
  options.recordCallSites = !variable(callSitesVariable).empty();
  return options;
}

Options optionsFromEnvironment() {
  Options options = inheritedOptions();
  if (trim(options.topology).empty())
    throw InputError("ZESIM_TOPOLOGY is not set; give it a topology file or a ready machine, such as igpu-dgpu "
                     "(`zesim list` shows them)");
  // Not inherited: a run inside an isolated one has ranks of its own to keep together.
  options.isolated = !variable(isolatedVariable).empty();
  if (!options.journalDirectory.empty())
    options.ledgerFile = ledgerFile(options);
  return options;
}

Variables environmentFor(const Options& options) {
  const auto flag = [](bool set) { return set ? "1" : ""; };
  std::string faults;
  for (const topology::CallFault& fault : options.faults)
    faults += (faults.empty() ? "" : ",") + topology::formatCallFault(fault);
  return {
      {topologyVariable, options.topology},
      {scheduleVariable, std::string(options.schedule == Schedule::Late ? "" : scheduleName(options.schedule))},
      {seedVariable, options.seed == 0 ? "" : std::to_string(options.seed)},
      {graceVariable, options.grace == defaultGrace ? "" : fmt::format("{}ms", options.grace.count())},
      {failVariable, faults},
      {suppressVariable, options.suppressionFile},
      {kernelRacesVariable, flag(options.kernelRaces)},
      {strictVariable, flag(options.strict)},
      {subGroupVariable, options.subGroupSize == 0 ? "" : std::to_string(options.subGroupSize)},
      {breakVariable, flag(options.breakOnError)},
      {maskVariable, options.affinityMask},
      {hierarchyVariable, std::string(hierarchyNames[static_cast<size_t>(options.hierarchy)])},
      {enginesVariable, options.computeEngines},
      {journalVariable, options.journalDirectory},
      {repeatVariable, options.repeatCommand},
      {runPidVariable, options.runPid == 0 ? "" : std::to_string(options.runPid)},
      {isolatedVariable, flag(options.isolated)},
      {traceVariable, flag(options.trace)},
      {callSitesVariable, flag(options.recordCallSites)},
  };
}

} // namespace zesim::report
