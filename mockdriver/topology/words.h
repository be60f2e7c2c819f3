#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Matching what people type with the names that are known.
namespace zesim::topology {

using Names = std::vector<std::string_view>;

/// The form in which keys and keywords are compared: lower case, and without `-`, `_` or spaces inside.
std::string canonical(std::string_view word);

/// Position of the name that has the word's canonical form.
std::optional<size_t> findWord(std::string_view word, const Names& names);

/// "unknown model 'arc-a77'; did you mean 'arc-a770'?", then the valid names if they are few.
std::string unknownName(std::string_view what, std::string_view word, const Names& names);

/// Like findWord, but throws InputError with the message of unknownName.
size_t chooseWord(std::string_view what, std::string_view word, const Names& names);

} // namespace zesim::topology
