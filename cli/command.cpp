#include "cli/command.h"

#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/units.h"
#include "mockdriver/topology/words.h"

namespace zesim::cli {

Parameter pathOption(std::string names, std::string valueName, std::string help, std::string& target) {
  return {std::move(names), std::move(valueName), std::move(help), [&target](const std::string& path) {
            if (path.empty())
              throw topology::InputError("the name is empty");
            target = path;
          }};
}

double parseSeconds(const std::string& text) {
  const bool bare = text.find_first_not_of("0123456789. ") == std::string::npos;
  const bool numeric = text.find_first_of("0123456789.") == 0;
  const uint64_t nanoseconds = numeric ? topology::parseDuration(bare ? text + " s" : text) : 0;
  if (nanoseconds == 0)
    throw topology::InputError("expected seconds above 0, not " + topology::quote(text));
  return static_cast<double>(nanoseconds) / 1e9;
}

} // namespace zesim::cli
