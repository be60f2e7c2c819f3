#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace zesim::cli {

inline constexpr int exitFinding = 66;
/// As in Automake, Meson and many ctest suites.
inline constexpr int exitSkipped = 77;
inline constexpr int exitTimeOut = 124;
inline constexpr int exitOwnError = 125;

/// An option or operand of a subcommand.
struct Parameter {
  std::string names;     ///< "-t,--topology"; without dashes, an operand
  std::string valueName; ///< "FILE"; empty for a switch
  std::string help;
  /// Called with each value, in order. A topology::InputError from it is shown with the option's name.
  std::function<void(const std::string&)> take;
  bool required = false;
  bool repeatable = false;
};

/// A subcommand. Each has a file of its own and a line in commands.cpp.
class Command {
public:
  Command() = default;
  virtual ~Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  virtual std::vector<Parameter> parameters() = 0;
  /// Where the words after `--` go; null if the subcommand runs no program.
  virtual std::vector<std::string>* program() { return nullptr; }
  /// Returns the exit status. An exception is printed and gives exitOwnError.
  virtual int run() = 0;
};

inline Parameter switchOn(std::string names, std::string help, bool& target) {
  return {std::move(names), "", std::move(help), [&target](const std::string&) { target = true; }};
}

/// An option that names a file or a folder, and refuses an empty name.
Parameter pathOption(std::string names, std::string valueName, std::string help, std::string& target);

/// An option that names a report to write. It refuses to replace a program or a YAML file, which is what it gets from
/// someone who takes it for a switch.
Parameter reportOption(std::string names, std::string help, std::string& target);

/// Seconds above 0, such as "2.5"; a unit, as in "500ms", is taken too. Throws topology::InputError.
double parseSeconds(const std::string& text);

} // namespace zesim::cli
