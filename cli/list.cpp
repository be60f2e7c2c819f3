#include "cli/commands.h"
#include "cli/output.h"
#include "mockdriver/topology/catalogue.h"
#include "support/text.h"

namespace zesim::cli {
namespace {

class ListCommand final : public Command {
public:
  std::vector<Parameter> parameters() override { return {}; }

  int run() override {
    std::vector<std::vector<std::string>> machines, models;
    for (const topology::BuiltInFile& machine : topology::readyMachines())
      machines.push_back({std::string(machine.name), std::string(machine.summary())});
    for (const std::string_view name : topology::modelNames()) {
      const topology::Properties model = topology::modelProperties(name);
      models.push_back({std::string(name), model.productName,
                        (model.tiles > 1 ? counted(model.tiles, "tile") + " of " : "") + formatBytes(model.memory)});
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
