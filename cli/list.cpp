#include "cli/commands.h"
#include "cli/output.h"
#include "cli/phrases.h"
#include "mockdriver/topology/catalogue.h"

namespace zesim::cli {
namespace {

class ListCommand final : public Command {
public:
  std::vector<Parameter> parameters() override { return {}; }

  int run() override {
    Rows machines, models;
    for (const topology::BuiltInFile& machine : topology::readyMachines())
      machines.push_back({std::string(machine.name), std::string(machine.summary())});
    for (const std::string_view name : topology::modelNames()) {
      const topology::Properties model = topology::modelProperties(name);
      models.push_back({std::string(name), model.productName, memoryOf(model)});
    }
    print("Ready machines, for -t:\n" + table(machines) + "\nDevice models, for topology files:\n" + table(models));
    return 0;
  }
};

} // namespace

std::unique_ptr<Command> makeList() {
  return std::make_unique<ListCommand>();
}

} // namespace zesim::cli
