#include "cli/commands.h"
#include "cli/fuzz_adapter.h"
#include "cli/fuzz_program.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "mockdriver/topology/words.h"

namespace zesim::cli {
namespace {

using topology::InputError;
using topology::parseNumber;

constexpr uint64_t mostShards = 65536;

class FuzzCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    std::vector<Parameter> all = {
        {"--cases", "N", "How many cases to try (default: 10000, or 100 with a program)",
         [this](const std::string& text) { plan_.cases = parseNumber(text, 1); }},
        {"--seconds", "SECONDS", "Start no case after this long",
         [this](const std::string& text) { plan_.seconds = parseSeconds(text); }},
        {"--seed", "N", "Fixes the cases (default: 0)",
         [this](const std::string& text) { plan_.seed = parseNumber(text); }},
        {"--shard", "I/N", "Try only the I-th of every N cases", [this](const std::string& text) { takeShard(text); }},
        pathOption("--out", "DIR", "Where to write failures (default: the working directory)", plan_.outDirectory),
        {"--jobs", "N", "Without a program: processes to use (default: one for each core)",
         [this](const std::string& text) { jobs_ = static_cast<unsigned>(parseNumber(text, 1, 1024)); }},
    };
    std::vector<Parameter> forProgram = launch_.runtimeParameters();
    forProgram.push_back(launch_.failOnParameter());
    forProgram.push_back(launch_.timeoutParameter("When a run counts as hung (default: 60)"));
    for (Parameter& parameter : forProgram) {
      parameter.take = [this, name = parameter.names, take = parameter.take](const std::string& value) {
        needsProgram_ = name;
        take(value);
      };
      all.push_back(parameter);
    }
    return all;
  }

  std::vector<std::string>* program() override { return &launch_.command; }

  int run() override {
    if (launch_.command.empty() && !needsProgram_.empty())
      throw InputError(needsProgram_ + " needs a program: put it after `--`");
    if (!launch_.command.empty() && jobs_ != 0)
      throw InputError("--jobs does not go with a program; run several commands with --shard instead");
    if (launch_.command.empty())
      return fuzzAdapter(
          {plan_.cases, plan_.seconds, plan_.seed, plan_.shard, plan_.shards, jobs_, plan_.outDirectory});
    return fuzzProgram(launch_, plan_);
  }

private:
  void takeShard(const std::string& text) {
    const size_t slash = text.find('/');
    if (slash == std::string::npos)
      throw InputError("expected I/N, such as 1/4, not " + topology::quote(text));
    plan_.shards = static_cast<unsigned>(parseNumber(text.substr(slash + 1), 1, mostShards));
    plan_.shard = static_cast<unsigned>(parseNumber(text.substr(0, slash), 1, plan_.shards));
  }

  Launch launch_;
  FuzzPlan plan_;
  unsigned jobs_ = 0;
  std::string needsProgram_; ///< an option that was given, and means nothing without a program
};

} // namespace

std::unique_ptr<Command> makeFuzz() {
  return std::make_unique<FuzzCommand>();
}

} // namespace zesim::cli
