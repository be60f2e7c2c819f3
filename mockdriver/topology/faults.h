#pragma once

#include "mockdriver/topology/topology.h"

/// Reading faults. Everything here throws InputError.
namespace zesim::topology {

class Devices;
class Value;

Faults readFaults(const Value& section, const Devices& devices);

/// Like parseFunction and parseResult, but a bad name is an error that gives the nearest one. SUCCESS is refused.
Function functionNamed(std::string_view name);
ze_result_t failureNamed(std::string_view name);

/// "zeMemAllocDevice:3=OUT_OF_DEVICE_MEMORY"
CallFault parseCallFault(std::string_view text);
/// Likewise, but refuses a second fault for one call.
void addCallFault(std::vector<CallFault>& faults, std::string_view text);
std::string formatCallFault(const CallFault& fault);

} // namespace zesim::topology
