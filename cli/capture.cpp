#include "cli/commands.h"
#include "cli/installed_machine.h"
#include "cli/output.h"
#include "mockdriver/topology/reader.h"

namespace zesim::cli {
namespace {

class CaptureCommand final : public Command {
public:
  std::vector<Parameter> parameters() override {
    return {pathOption("-o,--output", "FILE", "Where to write the topology (default: standard output)", path_)};
  }

  int run() override {
    std::string whyNot;
    const auto installed = findInstalledMachine(whyNot);
    if (!installed) {
      say(whyNot);
      return exitSkipped;
    }
    const std::string text = topology::write(installed->capture.machine, installed->capture.guesses);
    if (path_.empty())
      print(text);
    else
      writeFile(path_, text);
    // A driver can report a value that the format does not take. The text is written first, so that it can be mended.
    topology::parse(text, path_.empty() ? "the capture" : path_);
    return 0;
  }

private:
  std::string path_;
};

} // namespace

std::unique_ptr<Command> makeCapture() {
  return std::make_unique<CaptureCommand>();
}

} // namespace zesim::cli
