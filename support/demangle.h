#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

namespace zesim {

/// The source form of a mangled symbol or type; nothing if the C++ runtime cannot read it.
inline std::optional<std::string> demangle(const char* mangled) {
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr),
                                                     std::free);
  return plain ? std::optional<std::string>(plain.get()) : std::nullopt;
}

} // namespace zesim
