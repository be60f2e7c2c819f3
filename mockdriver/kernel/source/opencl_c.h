#pragma once

#include "mockdriver/kernel/interface.h"

namespace zesim::kernel {

/// See Library::compileOpenCl. `flags` may be null.
CompiledSource compileOpenCl(std::string_view source, const char* flags, const Target& target);

} // namespace zesim::kernel
