#include "mockdriver/host/function_names.h"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <optional>

namespace zesim::host {
namespace {

std::optional<std::string> demangle(const char* mangled) {
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr),
                                                     std::free);
  return plain ? std::optional<std::string>(plain.get()) : std::nullopt;
}

bool continuesWord(char c) {
  return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0;
}

/// The length of a qualifier or an unnamed namespace at the start of the text; 0 if there is neither.
size_t lengthToSkip(std::string_view text) {
  if (constexpr std::string_view unnamed = "(anonymous namespace)::"; text.starts_with(unnamed))
    return unnamed.size();
  for (const std::string_view qualifier : {" const", " volatile", " &&", " &"})
    if (text == qualifier || (text.starts_with(qualifier) && !continuesWord(text[qualifier.size()])))
      return qualifier.size();
  return 0;
}

/// Drops the return type, template arguments, parameters and qualifiers.
std::string bareName(std::string_view signature) {
  std::string name;
  int depth = 0;
  for (size_t i = 0; i < signature.size(); ++i) {
    const char c = signature[i];
    if (depth == 0 && !continuesWord(c) && (name == "operator" || name.ends_with("::operator")))
      return name += signature.substr(i, signature.find('(', i + 1) - i);
    if (const size_t skipped = lengthToSkip(signature.substr(i)); skipped != 0)
      i += skipped - 1;
    else if (c == '<' || c == '(' || c == '[')
      ++depth;
    else if (c == '>' || c == ')' || c == ']')
      --depth;
    else if (depth == 0 && c == ' ' && i + 1 < signature.size() && signature[i + 1] != '[')
      name.clear(); // what came before was the return type
    else if (depth == 0 && c != ' ')
      name += c;
  }
  return name;
}

/// The scopes that a mangled name starts with, up to its first template arguments: "_ZN2ns1CI..." gives "ns::C".
/// Newer compilers mangle some template arguments in ways that the C++ runtime cannot read.
std::string leadingScopes(std::string_view mangled) {
  mangled.remove_prefix(std::min(mangled.find_first_not_of("_ZNKL"), mangled.size()));
  std::string name;
  if (mangled.starts_with("St")) {
    name = "std";
    mangled.remove_prefix(2);
  }
  while (true) {
    size_t length = 0;
    const char* start = std::from_chars(mangled.begin(), mangled.end(), length).ptr;
    mangled = {start, mangled.end()};
    if (length == 0 || length > mangled.size())
      return name;
    name.append(name.empty() ? "" : "::").append(mangled.substr(0, length));
    mangled.remove_prefix(length);
  }
}

} // namespace

std::string functionNameOf(const char* symbol) {
  if (!symbol)
    return {};
  if (!std::string_view(symbol).starts_with("_Z"))
    return symbol;
  const std::optional<std::string> signature = demangle(symbol);
  const std::string name = signature ? bareName(*signature) : leadingScopes(symbol);
  return name.empty() ? symbol : name;
}

} // namespace zesim::host
