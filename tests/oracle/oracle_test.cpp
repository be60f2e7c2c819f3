// The simulator against the oracle. SEED, FIRST_CASE and CASES choose other programs than CI's.

#include "tests/oracle/compare.h"
#include "tests/oracle/generate.h"
#include "tests/scratch_folder.h"

#include <fmt/core.h>

#include <map>

namespace zesim::oracle {
namespace {

using report::Schedule;

constexpr uint64_t defaultCases = 2500;

/// What the programs must reach, or the test would prove little.
constexpr std::string_view rareSituations[] = {
    "a blocking free beside a blocked kernel",
    "a blocking free under a blocked hidden kernel",
    "a blocking free under pending work",
    "a changed source",
    "a command behind another list's blocked wait",
    "a conflict that a later signal orders",
    "a conflict through an alias",
    "a copy on the CPU that overtakes its list",
    "a counter destroyed under pending work",
    "a deferred free under a hidden kernel",
    "a deferred free under pending work",
    "a fence that later work follows",
    "a kernel after a deferred free",
    "a kernel on freed memory",
    "a list executed after its addresses were mapped again",
    "a list executed again",
    "a list executed while it is pending",
    "a list in use",
    "a list with only markers left",
    "a mapping split under pending work",
    "a poll of blocked work",
    "a race of a kernel",
    "a race of a region",
    "a race of transfers",
    "a recorded list on freed memory",
    "a signal or reset that overtakes work",
    "a source changed before a later submission",
    "a source changed before the host's signal",
    "a transfer on freed memory",
    "a wait after a reset by a command",
    "a wait for a pending counter",
    "a wait for blocked work",
    "an event destroyed in use",
    "an event reset before a wait that is held back",
    "an event reset in use",
    "an export under pending work",
    "idle pages unmapped beside busy ones",
    "memory freed in use",
    "memory freed in use through an alias",
    "memory freed under a hidden kernel",
    "pages unmapped in use",
    "two lists that overlap in one call",
    "two mappings of one page",
};

uint64_t numberFromEnvironment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

std::string shrinkAndExplain(Program program, Disagreement disagreement, const report::Options& options) {
  program.resize(disagreement.step + 1);
  program = shrink(program, [&](const Program& smaller) {
    const std::optional<Disagreement> found = compare(Judged(smaller), options);
    const bool isSame = found && found->kind == disagreement.kind;
    disagreement = isSame ? *found : disagreement;
    return isSame;
  });
  return explain(program, disagreement);
}

TEST(Oracle, TheSimulatorAgreesUnderEverySchedule) {
  const uint64_t seed = numberFromEnvironment("SEED", 1);
  const uint64_t first = numberFromEnvironment("FIRST_CASE", 1);
  const uint64_t cases = numberFromEnvironment("CASES", defaultCases);
  const test::ScratchFolder kernelCache;
  std::map<std::string_view, uint64_t> reached;
  for (uint64_t number = first; number < first + cases; ++number) {
    const Judged judged(generate(seed, number));
    for (const std::string_view situation : judged.situations)
      ++reached[situation];
    for (const Schedule schedule : {Schedule::Late, Schedule::Eager, Schedule::Random}) {
      const report::Options options{.schedule = schedule,
                                    .seed = number,
                                    .grace = {},
                                    .kernelRaces = number % 3 != 0,
                                    .kernelCacheDirectory = kernelCache.path()};
      const std::optional<Disagreement> disagreement = compare(judged, options);
      const auto where = [&] {
        return fmt::format("SEED={} FIRST_CASE={} CASES=1, under {}\n", seed, number, report::scheduleName(schedule));
      };
      ASSERT_FALSE(disagreement) << where() << shrinkAndExplain(judged.program, *disagreement, options);
      ASSERT_FALSE(HasFailure()) << where();
    }
  }
  for (const std::string_view situation : rareSituations)
    EXPECT_GE(reached[situation], cases / defaultCases) << situation;
}

/// Fills of one byte on two lists, with a signal and a wait that have nothing to do with them.
Program racingFills() {
  const Command fill{.kind = Command::Kind::Fill, .to = {0, 3}, .size = 1, .value = 9};
  Command signalling = fill;
  signalling.event = 0;
  return {Append{0, signalling},
          HostSignal{1},
          Append{1, {.kind = Command::Kind::Wait, .waits = {1}}},
          Append{1, fill},
          Await{Await::What::List, 0, false},
          Await{Await::What::List, 1, false},
          HostRead{{0, 2}, 2}};
}

TEST(Oracle, EachKindOfDisagreementIsNoticed) {
  const auto after = [](void (*tamper)(std::vector<Expectation>&)) {
    Judged judged(racingFills());
    tamper(judged.expectations);
    const std::optional<Disagreement> found = compare(judged, {.grace = {}});
    return found ? fmt::format("{}: {}", found->step + 1, found->text.substr(0, 30)) : "";
  };
  EXPECT_EQ(after([](auto&) {}), "");
  EXPECT_EQ(after([](auto& all) { all[0].result = Expectation::Result::Failure; }),
            "1: it gives SUCCESS instead of an");
  EXPECT_EQ(after([](auto& all) { all[1].mistakes = {{{"in-use"}, Mistake::Due::UnderLate}}; }),
            "2: in-use has not been reported");
  EXPECT_EQ(after([](auto& all) { all[5].mistakes.clear(); }), "6: race: gpu1 writes bytes of mem");
  EXPECT_EQ(after([](auto& all) { all[6].bytes[0] = 77; }), "7: byte 0 is 2 instead of 77");
}

TEST(Oracle, AFailureShrinksToAReadableProgram) {
  const Program shrunk = shrink(racingFills(), [](const Program& program) {
    const std::vector<Expectation> expected = Judged(program).expectations;
    return !expected.empty() && !expected.back().mistakes.empty();
  });
  EXPECT_EQ(explain(shrunk, {Disagreement::Kind::Miss, 1, "why"}),
            "   1  inOrder0.fill(to device0 + 3, 1 bytes, value 9)\n"
            "   2  inOrder1.fill(to device0 + 3, 1 bytes, value 9)\n"
            "      ^ miss: why\n");
}

} // namespace
} // namespace zesim::oracle
