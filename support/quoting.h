#pragma once

// Putting text of the user's into output, where it must stay text.

#include <string>
#include <string_view>
#include <vector>

namespace zesim {

/// The text with control characters, other than line feeds, written as escapes: harmless on a terminal.
std::string printable(std::string_view text);

/// The text in single quotes: printable, on one line, and cut short if it is long.
std::string quote(std::string_view text);

/// The text as one word for any POSIX shell, with its bytes as they are.
std::string shellLiteral(std::string_view text);

/// Likewise for people to copy: control characters are escapes inside $'...', which `printable` leaves alone.
std::string shellWord(std::string_view text);
std::string shellCommand(const std::vector<std::string>& words);

/// A quoted string in which Graphviz finds no escape or entity of the user's.
std::string dotString(std::string_view text);

} // namespace zesim
