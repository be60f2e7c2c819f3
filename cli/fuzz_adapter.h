#pragma once

#include "proof/run/fuzz.h"

namespace zesim::cli {

/// `zesim fuzz` without a program. Returns the exit status.
int fuzzAdapter(const proof::FuzzRequest& request);

} // namespace zesim::cli
