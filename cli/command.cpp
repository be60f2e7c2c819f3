#include "cli/command.h"

#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "mockdriver/topology/words.h"
#include "support/quoting.h"

#include <filesystem>
#include <fstream>

namespace zesim::cli {
namespace {

void requireReplaceable(const std::filesystem::path& path) {
  if (std::error_code ignored; !is_regular_file(path, ignored))
    return;
  std::string start(4, '\0');
  std::ifstream(path).read(start.data(), 4);
  const bool program = start == "\177ELF" || start.starts_with("#!");
  if (program || topology::findWord(path.extension().string(), {".yaml", ".yml"}))
    throw topology::InputError("will not overwrite " + path.string() + ", which is " +
                               (program ? "a program" : "a YAML file") + "; name the file to write");
}

} // namespace

Parameter pathOption(std::string names, std::string valueName, std::string help, std::string& target) {
  return {std::move(names), std::move(valueName), std::move(help), [&target](const std::string& path) {
            if (path.empty())
              throw topology::InputError("the name is empty");
            target = path;
          }};
}

Parameter reportOption(std::string names, std::string help, std::string& target) {
  Parameter option = pathOption(std::move(names), "FILE", std::move(help), target);
  option.take = [take = option.take](const std::string& path) {
    requireReplaceable(path);
    take(path);
  };
  return option;
}

double parseSeconds(const std::string& text) {
  const bool bare = text.find_first_not_of("0123456789. ") == std::string::npos;
  const bool numeric = text.find_first_of("0123456789.") == 0;
  const uint64_t nanoseconds = numeric ? topology::parseDuration(bare ? text + " s" : text) : 0;
  if (nanoseconds == 0)
    throw topology::InputError("expected seconds above 0, not " + quote(text));
  return static_cast<double>(nanoseconds) / 1e9;
}

} // namespace zesim::cli
