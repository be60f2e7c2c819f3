#pragma once

#include "cli/subjects.h"
#include "proof/run/fuzz.h"

namespace zesim::cli {

struct FuzzOutputs {
  std::string directory; ///< for scenarios; empty: the working directory
  std::string report, junit;
};

/// `zesim fuzz` without a program. Returns the exit status.
int fuzzAdapters(SubjectOptions& subjects, proof::FuzzRequest request, const FuzzOutputs& outputs);

} // namespace zesim::cli
