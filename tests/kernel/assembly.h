#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Modules written in SPIR-V's text form.
namespace zesim::test {

using Bytes = std::vector<uint8_t>;

/// The parts of a module with one kernel, named "test".
///
/// It starts with the types %void, %bool, %i8 to %i64 and %f16 to %f64, global pointers to the numbers (%p_i32), the
/// 32-bit constants %c0 to %c4, and OpenCL.std as %cl. The kernel's body starts with its global x id in %gid.
struct Assembly {
  std::vector<std::string> parameters; ///< their types; they are named %a0, %a1, ...
  std::string body;                    ///< an OpReturn follows it
  std::string annotations;
  std::string declarations; ///< types, constants, variables and other functions
};

std::string textOf(const Assembly& assembly);
/// Throws std::invalid_argument if the text is malformed.
Bytes assemble(const std::string& text);
inline Bytes assemble(const Assembly& assembly) {
  return assemble(textOf(assembly));
}

/// A kernel that stores %result to element %gid of its first argument. `operation` computes it from %x0, %x1, ...,
/// which are that element of the other arguments. `types` are the elements' types, as in {"i32", "f32"}.
Assembly elementwise(const std::vector<std::string>& types, const std::string& operation);

/// Adds 1 to a0[0], atomically.
Assembly increment();

} // namespace zesim::test
