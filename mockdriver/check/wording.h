#pragma once

#include "mockdriver/model/machine.h"

/// How findings speak of the model's things.
namespace zesim::check {

/// "zeMemFree at release (pool.cpp:88)"
std::string describe(model::Site site);
/// "zeMemFree(context#1, memory#7)"
std::string describe(const model::Machine& machine, const host::Call& call);
/// "memory#7, 2 MiB of device memory of dgpu, allocated at ..."
std::string describe(const model::Allocation& allocation);
/// "event#3, from zeEventCreate at ..."
std::string describe(const model::Object& object);
/// "copy on list#2 (dgpu), from zeCommandListAppendMemoryCopy at ..."
std::string describe(const model::Command& command);
/// "igpu -> dgpu has no link; dgpu -> igpu has one (igpu-dgpu.yaml:10)"
std::string describe(const model::Machine& machine, model::Direction direction);

} // namespace zesim::check
