#pragma once

#include "tests/oracle/oracle.h"

#include <functional>

namespace zesim::oracle {

/// A program that the oracle can judge. Most have at most one mistake, so that no finding hides the lack of another.
/// It ends by waiting for its work and reading its memory.
Program generate(uint64_t seed, uint64_t number);

/// Without the steps that the oracle cannot judge.
Program judgeablePart(const Program& program);

/// A program that still `fails`, from which no step, wait or signal can be dropped.
Program shrink(Program program, const std::function<bool(const Program&)>& fails);

} // namespace zesim::oracle
