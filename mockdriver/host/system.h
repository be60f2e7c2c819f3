#pragma once

#include <cstdint>
#include <string>

/// Small services of the operating system.
namespace zesim::host {

/// Differs between calls and between processes.
uint64_t randomNumber();

/// A symbol of a library that lies beside the driver, or else on the program's search path. The library stays loaded.
/// Throws std::runtime_error with the dynamic linker's reason.
void* loadSymbol(const std::string& library, const char* symbol);

} // namespace zesim::host
