#include "cli/commands.h"
#include "cli/fuzz_adapter.h"
#include "cli/fuzz_program.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "support/quoting.h"

namespace zesim::cli {
namespace {

using topology::InputError;
using topology::parseNumber;

constexpr uint64_t mostShards = 65536;

class FuzzCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    std::vector<Parameter> all = {
        {"--cases", "N", "How many cases to try (default: 10000, or 100 with a program; no limit with --seconds)",
         [this](const std::string& text) { plan_.cases = parseNumber(text, 1); }},
        {"--seconds", "SECONDS", "Start no case after this long",
         [this](const std::string& text) { plan_.seconds = parseSeconds(text); }},
        {"--seed", "N", "Fixes the cases (default: 0)",
         [this](const std::string& text) { plan_.seed = parseNumber(text); }},
        {"--shard", "I/N", "Try only the I-th of every N cases", [this](const std::string& text) { takeShard(text); }},
        pathOption("--out", "DIR", "Where to write failures (default: the working directory)", plan_.outDirectory),
    };
    std::vector<Parameter> forAdapters = subjects_.parameters();
    forAdapters.insert(
        forAdapters.end(),
        {reportOption("--report", "Without a program: write the faults as JSON", outputs_.report),
         reportOption("--junit", "Without a program: write them as JUnit XML", outputs_.junit),
         {"--jobs", "N", "Without a program: processes to use (default: one for each core)",
          [this](const std::string& text) { jobs_ = static_cast<unsigned>(parseNumber(text, 1, 1024)); }}});
    addNoting(all, forAdapters, needsNoProgram_);
    std::vector<Parameter> forProgram = launch_.runtimeParameters();
    forProgram.push_back(launch_.failOnParameter());
    forProgram.push_back(launch_.timeoutParameter("When a run counts as hung (default: 60)"));
    addNoting(all, forProgram, needsProgram_);
    return all;
  }

  std::vector<std::string>* program() override { return &launch_.command; }

  int run() override {
    if (launch_.command.empty() && !needsProgram_.empty())
      throw InputError(needsProgram_ + " needs a program: put it after `--`");
    if (!launch_.command.empty() && jobs_ != 0)
      throw InputError("--jobs does not go with a program; run several commands with --shard instead");
    if (!launch_.command.empty() && !needsNoProgram_.empty())
      throw InputError(needsNoProgram_ + " does not go with a program");
    if (!launch_.command.empty())
      return fuzzProgram(launch_, plan_);
    outputs_.directory = plan_.outDirectory;
    return fuzzAdapters(subjects_, {plan_.cases, plan_.seconds, plan_.seed, plan_.shard, plan_.shards, jobs_},
                        outputs_);
  }

private:
  /// `given` gets the name of one of them that is given.
  static void addNoting(std::vector<Parameter>& all, const std::vector<Parameter>& added, std::string& given) {
    for (const Parameter& parameter : added)
      all.emplace_back(parameter).take = [&given, parameter](const std::string& value) {
        given = parameter.names;
        parameter.take(value);
      };
  }

  void takeShard(const std::string& text) {
    const size_t slash = text.find('/');
    if (slash == std::string::npos)
      throw InputError("expected I/N, such as 1/4, not " + quote(text));
    plan_.shards = static_cast<unsigned>(parseNumber(text.substr(slash + 1), 1, mostShards));
    plan_.shard = static_cast<unsigned>(parseNumber(text.substr(0, slash), 1, plan_.shards));
  }

  Launch launch_;
  FuzzPlan plan_;
  unsigned jobs_ = 0;
  SubjectOptions subjects_;
  FuzzOutputs outputs_;
  std::string needsProgram_, needsNoProgram_; ///< options that were given
};

} // namespace

std::unique_ptr<Command> makeFuzz() {
  return std::make_unique<FuzzCommand>();
}

} // namespace zesim::cli
