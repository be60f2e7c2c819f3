#include "cli/commands.h"
#include "cli/formats/machine.h"
#include "cli/output.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/words.h"

namespace zesim::cli {
namespace {

class ShowCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    const auto takeFormat = [this](const std::string& name) {
      format_ = topology::chooseWord("format", name, {"text", "json", "dot"});
    };
    return {
        {"TOPOLOGY", "NAME|FILE", "A ready machine (see `zesim list`) or a topology file",
         [this](const std::string& name) { name_ = name; }, true},
        {"--format", "text|json|dot", "Text (default), JSON with every property, or a graph for Graphviz", takeFormat}};
  }

  int run() override {
    constexpr std::string (*formats[])(const topology::Topology&) = {machineText, machineJson, machineDot};
    print(formats[format_](topology::load(name_)));
    return 0;
  }

private:
  std::string name_;
  size_t format_ = 0;
};

} // namespace

std::unique_ptr<Command> makeShow() {
  return std::make_unique<ShowCommand>();
}

} // namespace zesim::cli
