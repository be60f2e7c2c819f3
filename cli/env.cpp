#include "cli/commands.h"
#include "cli/launch.h"
#include "cli/output.h"
#include "mockdriver/report/suppressions.h"
#include "mockdriver/topology/reader.h"
#include "support/quoting.h"

#include <algorithm>

namespace zesim::cli {
namespace {

class EnvCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    std::vector<Parameter> all = {topologyParameter(names_, false), launch_.scheduleParameter(),
                                  launch_.seedParameter(), launch_.failParameter()};
    std::ranges::move(launch_.runtimeParameters(), std::back_inserter(all));
    return all;
  }

  int run() override {
    // Bad files are better refused here than in every program that follows.
    topology::load(names_[0]);
    if (!launch_.options.suppressionFile.empty())
      report::loadSuppressions(launch_.options.suppressionFile);

    for (const auto& [name, value] : launch_.environment(names_[0])) {
      if (!value.empty())
        print("export " + name + "=" + shellLiteral(value) + "\n");
      else if (std::getenv(name.c_str()))
        print("unset " + name + "\n");
    }
    return 0;
  }

private:
  Launch launch_;
  std::vector<std::string> names_;
};

} // namespace

std::unique_ptr<Command> makeEnv() {
  return std::make_unique<EnvCommand>();
}

} // namespace zesim::cli
