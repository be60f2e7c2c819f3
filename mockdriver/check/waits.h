#pragma once

#include "mockdriver/model/machine.h"

namespace zesim::check {

/// Who waits for whom: a note for each blocked host thread, then for the first unfinished command of each stream.
std::vector<base::Note> describeWaits(const model::Machine& machine);

} // namespace zesim::check
