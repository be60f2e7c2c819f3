// The C library's functions on whole vectors (libmvec). Which of them there are depends on its release.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace zesim::kernel {

struct VectorFunction {
  std::string symbol;
  uint32_t lanes = 0;
  unsigned bits = 0; ///< of its floats, which may be more than were asked for
};

/// The widest form that this host can run of an OpenCL.std instruction on floats of 32 or 64 bits.
std::optional<VectorFunction> findVectorFunction(uint32_t instruction, unsigned bits);
/// Null if the library has no such symbol.
void* addressOfVectorFunction(const char* symbol);
/// Tells one release of the library from another.
std::string vectorLibraryDescription();

} // namespace zesim::kernel
