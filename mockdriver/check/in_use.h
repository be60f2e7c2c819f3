#pragma once

#include "mockdriver/model/objects/observer.h"

namespace zesim::check {

/// "event#1 is destroyed while pending work needs it": the one wording of `in-use`.
model::Misuse explain(const model::Release& release);

} // namespace zesim::check
