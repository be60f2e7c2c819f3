#include "cli/arguments.h"

#include "cli/output.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/words.h"
#include "support/quoting.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace zesim::cli {
namespace {

using topology::InputError;

CLI::Option* declare(CLI::App& app, const Parameter& parameter) {
  if (parameter.valueName.empty())
    return app.add_flag(parameter.names)->description(parameter.help)->disable_flag_override();
  CLI::Option* option = app.add_option(parameter.names)->description(parameter.help);
  option->option_text(parameter.valueName + (parameter.repeatable ? " ..." : ""))->required(parameter.required);
  if (parameter.repeatable)
    option->take_all();
  if (parameter.repeatable && !parameter.names.starts_with('-'))
    option->expected(1, -1)->allow_extra_args();
  return option;
}

[[noreturn]] void refuse(const std::string& word, const std::vector<CLI::Option*>& options) {
  if (!word.starts_with('-'))
    throw InputError("unexpected argument " + quote(word));
  std::vector<std::string> known = {"--help"};
  for (const CLI::Option* option : options)
    if (option->nonpositional())
      known.push_back(option->get_name());
  throw InputError(topology::unknownName("option", word, {known.begin(), known.end()}));
}

} // namespace

bool parseArguments(Command& command, const std::string& name, const std::string& summary,
                    const std::vector<std::string>& arguments) {
  CLI::App app(summary, "zesim " + name);
  std::vector<std::string>* program = command.program();
  if (program)
    app.prefix_command()->footer("The program and its arguments follow the options, after `--`.");
  else
    app.allow_extras();
  const std::vector<Parameter> parameters = command.parameters();
  std::vector<CLI::Option*> options;
  options.reserve(parameters.size());
  for (const Parameter& parameter : parameters)
    options.push_back(declare(app, parameter));

  const auto separator = program ? std::ranges::find(arguments, "--") : arguments.end();
  std::string problem;
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(separator), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }

  // A misspelt option explains a missing one, so it is reported first.
  std::vector<std::string> rest = app.remaining();
  if (!program)
    std::erase(rest, "--");
  if (!rest.empty() && (!program || separator != arguments.end() || rest[0].starts_with('-')))
    refuse(rest[0], options);
  if (!problem.empty())
    throw InputError(problem + "; see `zesim " + name + " --help`");
  if (program)
    *program = separator == arguments.end() ? rest : std::vector(separator + 1, arguments.end());

  for (size_t i = 0; i < parameters.size(); ++i) {
    try {
      for (const std::string& value : options[i]->results()) {
        if (value.starts_with("--") && app.get_option_no_throw(value.substr(0, value.find('='))))
          throw InputError("expected " + parameters[i].valueName + ", not the option " + quote(value));
        parameters[i].take(value);
      }
    } catch (const InputError& error) {
      throw InputError(options[i]->get_name() + ": " + error.what());
    }
  }
  return true;
}

} // namespace zesim::cli
