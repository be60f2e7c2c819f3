#include "tests/oracle/compare.h"

#include "tests/oracle/player.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace zesim::oracle {
namespace {

using Kind = Disagreement::Kind;
using Result = Expectation::Result;

/// A poll that should succeed gets this long, so that a faulty simulator fails the test instead of hanging it.
constexpr std::chrono::seconds pollLimit{20};

ze_result_t playToTheEnd(Player& player, const Step& step, Result expected) {
  const auto limit = std::chrono::steady_clock::now() + pollLimit;
  const auto* await = std::get_if<Await>(&step);
  ze_result_t result = player.play(step);
  while (await && await->polls && expected == Result::Success && result == ZE_RESULT_NOT_READY &&
         std::chrono::steady_clock::now() < limit) {
    std::this_thread::yield();
    result = player.play(step);
  }
  return result;
}

std::string wrongResult(ze_result_t result, Result expected) {
  const Result found = result == ZE_RESULT_SUCCESS     ? Result::Success
                       : result == ZE_RESULT_NOT_READY ? Result::NotReady
                                                       : Result::Failure;
  constexpr std::array names{"SUCCESS", "NOT_READY", "an error"};
  return found == expected
             ? ""
             : fmt::format("it gives {} instead of {}", resultName(result), names[static_cast<size_t>(expected)]);
}

std::string wrongByte(const std::string& read, const Expectation& expected) {
  for (size_t index = 0; index < expected.bytes.size(); ++index)
    if (const auto found = static_cast<uint8_t>(read[index]); found != expected.bytes[index].value_or(found))
      return fmt::format("byte {} is {} instead of {}", index, found, *expected.bytes[index]);
  return "";
}

bool isAbout(const report::Finding& finding, const Mistake& mistake) {
  return std::ranges::count(mistake.rules, ruleName(finding.rule)) != 0;
}

/// The programs map memory twice and unmap parts, as the default release lets them, to make aliases.
bool warnsOfNewerDrivers(const report::Finding& finding) {
  return finding.rule == report::Rule::Suspicious && render(finding, false).find("26.27") != std::string::npos;
}

std::string falseAlarm(const std::vector<report::Finding>& findings, const Expectation& expected) {
  for (const report::Finding& finding : findings)
    if (!warnsOfNewerDrivers(finding) &&
        std::ranges::none_of(expected.mistakes, [&](const Mistake& mistake) { return isAbout(finding, mistake); }))
      return fmt::format("{}: {}", ruleName(finding.rule), finding.message);
  return "";
}

std::string miss(const std::vector<report::Finding>& findings, const Expectation& expected,
                 const report::Options& options) {
  const bool isLate = options.schedule == report::Schedule::Late;
  for (const Mistake& mistake : expected.mistakes) {
    const bool isDue = mistake.due == Mistake::Due::Always || (isLate && mistake.due == Mistake::Due::UnderLate);
    if (isDue && (options.kernelRaces || !mistake.needsKernelRaces) &&
        std::ranges::none_of(findings, [&](const auto& finding) { return isAbout(finding, mistake); }))
      return fmt::format("{} has not been reported", mistake.rules[0]);
  }
  return "";
}

} // namespace

Judged::Judged(Program steps) : program(std::move(steps)) {
  Oracle oracle;
  for (const Step& step : program) {
    oracle = oracle.after(step).value();
    expectations.push_back(oracle.expectation());
  }
  situations = oracle.situations();
}

std::optional<Disagreement> compare(const Judged& judged, const report::Options& options) {
  Player player(options);
  for (size_t step = 0; step < judged.program.size(); ++step) {
    const Expectation& expected = judged.expectations[step];
    const ze_result_t result = playToTheEnd(player, judged.program[step], expected.result);
    const std::vector<report::Finding> findings = player.findings();
    for (const Disagreement& candidate :
         {Disagreement{Kind::FalseAlarm, step, falseAlarm(findings, expected)},
          Disagreement{Kind::Miss, step, miss(findings, expected, options)},
          Disagreement{Kind::WrongResult, step, wrongResult(result, expected.result)},
          Disagreement{Kind::WrongBytes, step, wrongByte(player.bytesRead(), expected)}})
      if (!candidate.text.empty())
        return candidate;
  }
  return std::nullopt;
}

std::string explain(const Program& program, const Disagreement& disagreement) {
  constexpr std::array kinds{"wrong result", "wrong bytes", "false alarm", "miss"};
  std::string text;
  for (size_t step = 0; step < program.size(); ++step) {
    text += fmt::format("{:4}  {}\n", step + 1, describe(program[step]));
    if (step == disagreement.step)
      text += fmt::format("      ^ {}: {}\n", kinds[static_cast<size_t>(disagreement.kind)], disagreement.text);
  }
  return text;
}

} // namespace zesim::oracle
