#pragma once

#include "cli/command.h"

namespace zesim::cli {

/// Hands a subcommand its arguments. Returns false if they ask for help, which it then has printed.
/// Throws topology::InputError.
bool parseArguments(Command& command, const std::string& name, const std::string& summary,
                    const std::vector<std::string>& arguments);

} // namespace zesim::cli
