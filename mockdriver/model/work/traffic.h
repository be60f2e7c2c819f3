#pragma once

#include "mockdriver/model/objects/sysman.h"
#include "mockdriver/model/schedule/command.h"

namespace zesim::model {

/// Adds the bytes of a copy or fill that has run to the counters of the memory modules and fabric ports on its way.
void countTraffic(SysmanDriver& sysman, const Command& command);

} // namespace zesim::model
