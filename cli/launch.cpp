#include "cli/launch.h"

#include "cli/installation.h"
#include "mockdriver/report/suppressions.h"
#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "support/quoting.h"

#include <fmt/core.h>

#include <filesystem>

namespace zesim::cli {
namespace {

namespace fs = std::filesystem;
using topology::InputError;

topology::Names failOnNames() {
  return {"error", "warning", "never"};
}

bool isReadyMachine(const std::string& name) {
  return topology::findWord(name, topology::readyMachineNames()).has_value();
}

/// A path that holds in any working directory and any process, unlike /dev/stdin.
std::optional<std::string> lastingPath(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return !error && fs::is_regular_file(real) ? std::optional(real.string()) : std::nullopt;
}

std::vector<std::string> runArguments(const Launch& launch, const std::string& machine) {
  const report::Options& options = launch.options;
  std::vector<std::string> words = {"zesim", "run", "-t", machine};
  for (const auto& [flag, set] : {std::pair{"--adapter", launch.adapter},
                                  {"--strict", options.strict},
                                  {"--no-pooling", launch.noPooling},
                                  {"--kernel-races", options.kernelRaces},
                                  {"--isolate", options.isolated},
                                  {"--allow-unused", launch.allowUnused}})
    if (set)
      words.emplace_back(flag);
  const auto add = [&](const char* flag, std::string_view value) {
    words.insert(words.end(), {flag, std::string(value)});
  };
  if (options.schedule != report::Schedule::Late)
    add("--schedule", report::scheduleName(options.schedule));
  if (options.schedule == report::Schedule::Random || options.seed != 0)
    add("--seed", std::to_string(options.seed));
  if (options.subGroupSize != 0)
    add("--sub-group-size", std::to_string(options.subGroupSize));
  for (const topology::CallFault& fault : options.faults)
    add("--fail", topology::formatCallFault(fault));
  if (!options.suppressionFile.empty())
    add("--suppress", options.suppressionFile);
  if (launch.failOn != FailOn::Error)
    add("--fail-on", failOnNames()[static_cast<size_t>(launch.failOn)]);
  if (launch.timeoutSeconds)
    add("--timeout", fmt::format("{}", *launch.timeoutSeconds));
  words.emplace_back("--");
  words.insert(words.end(), launch.command.begin(), launch.command.end());
  return words;
}

} // namespace

std::vector<Parameter> Launch::runtimeParameters() {
  return {
      switchOn("--adapter", "SYCL and UR programs use zesim's adapter instead of Intel's", adapter),
      switchOn("--strict",
               "Turn on every check that costs time: races in kernels, uninitialised values, and the next two",
               options.strict),
      switchOn("--no-pooling", "Turn the runtimes' USM pools off, so that small allocations get exact bounds",
               noPooling),
      switchOn("--kernel-races", "Also look for races in what kernels read and write", options.kernelRaces),
      {"--sub-group-size", "8|16|32", "For kernels that require no size (default: as the model's compiler chooses)",
       [this](const std::string& text) { options.subGroupSize = report::parseSubGroupSize(text); }},
      pathOption("--suppress", "FILE", "Ignore the findings that the file lists", options.suppressionFile),
  };
}

Parameter Launch::scheduleParameter() {
  return {"--schedule", "late|eager|random", "When queued commands run (default: late)",
          [this](const std::string& name) { options.schedule = report::parseSchedule(name); }};
}

Parameter Launch::seedParameter() {
  return {"--seed", "N", "Fixes the random choices (default: 0)",
          [this](const std::string& text) { options.seed = topology::parseNumber(text); }};
}

Parameter Launch::failParameter() {
  const auto take = [this](const std::string& text) { topology::addCallFault(options.faults, text); };
  return {"--fail", "FUNCTION:N=RESULT", "Fail a call, as in zeMemAllocDevice:3=OUT_OF_DEVICE_MEMORY", take, false,
          true};
}

Parameter Launch::failOnParameter() {
  return {"--fail-on", "error|warning|never", "The findings that fail a run (default: error)",
          [this](const std::string& name) {
            failOn = static_cast<FailOn>(topology::chooseWord("level", name, failOnNames()));
          }};
}

Parameter Launch::timeoutParameter(std::string help) {
  return {"--timeout", "SECONDS", std::move(help),
          [this](const std::string& text) { timeoutSeconds = parseSeconds(text); }};
}

Parameter topologyParameter(std::vector<std::string>& names, bool repeatable) {
  return {"-t,--topology",
          "TOPOLOGY",
          "A ready machine (see `zesim list`) or a topology file",
          [&names](const std::string& name) { names.push_back(name); },
          true,
          repeatable};
}

void Launch::check() const {
  if (command.empty())
    throw InputError("no program to run: put it after `--`");
  if (options.suppressionFile.empty())
    return;
  report::loadSuppressions(options.suppressionFile);
  if (!lastingPath(options.suppressionFile))
    throw InputError(options.suppressionFile + ": suppressions must be in a regular file, as every process reads it");
}

report::Variables Launch::environment(const std::string& machine) const {
  report::Options absolute = options;
  absolute.topology = isReadyMachine(machine) ? machine : lastingPath(machine).value_or(machine);
  absolute.suppressionFile = lastingPath(options.suppressionFile).value_or(options.suppressionFile);
  report::Variables variables = report::environmentFor(absolute);

  // The Level Zero loader then looks for no other driver. The rest hides real devices from SYCL's other back ends.
  variables.insert(variables.end(), {{"ZE_ENABLE_ALT_DRIVERS", loadableLibrary(driverLibrary)},
                                     {"ZE_ENABLE_NULL_DRIVER", ""},
                                     {"OCL_ICD_VENDORS", "/dev/null"},
                                     {"OCL_ICD_FILENAMES", ""},
                                     {"CUDA_VISIBLE_DEVICES", "-1"},
                                     {"HIP_VISIBLE_DEVICES", "-1"}});
  if (adapter)
    variables.emplace_back("UR_ADAPTERS_FORCE_LOAD", loadableLibrary(adapterLibrary));
  if (noPooling || options.strict)
    variables.emplace_back("UR_L0_DISABLE_USM_ALLOCATOR", "1");
  return variables;
}

std::string Launch::repeatCommand(const std::string& machine) const {
  std::string line;
  const report::Options withoutFlags{.grace = options.grace,
                                     .affinityMask = options.affinityMask,
                                     .hierarchy = options.hierarchy,
                                     .computeEngines = options.computeEngines};
  for (const auto& [name, value] : report::environmentFor(withoutFlags))
    if (!value.empty())
      line += name + "=" + shellWord(value) + " ";
  return line + shellCommand(runArguments(*this, machine));
}

bool everyProcessCanRead(const std::string& machine) {
  return isReadyMachine(machine) || lastingPath(machine);
}

} // namespace zesim::cli
