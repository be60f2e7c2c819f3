#pragma once

#include "mockdriver/model/work/command_list.h"

namespace zesim::model {

/// Whether Intel's driver makes this contiguous copy on the calling thread, inside the append.
bool isCpuCopy(const CommandList& list, const Operation& copy);

} // namespace zesim::model
