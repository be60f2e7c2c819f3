#pragma once

#include <string>

namespace zesim::kernel {

/// A symbol as its source has it, with the deepest brackets emptied until it fits a line. SYCL names a kernel by a
/// mangled type.
std::string readableName(const std::string& symbol);

} // namespace zesim::kernel
