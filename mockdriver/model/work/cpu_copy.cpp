#include "mockdriver/model/work/cpu_copy.h"

#include <algorithm>

namespace zesim::model {
namespace {

/// Whether it is device memory that the driver can map for the host: allocated on one tile of the list's card.
bool canBeMapped(const Operand& operand, const Card& card) {
  const Allocation* memory = operand.holder.get();
  return memory && memory->origin.ownsBytes && memory->type == ZE_MEMORY_TYPE_DEVICE && memory->owner() == &card &&
         memory->device->tiles.size() == 1;
}

} // namespace

bool isCpuCopy(const CommandList& list, const Operation& copy) {
  if (!list.isImmediate())
    return false;
  const auto plain = std::ranges::find_if(copy.operands, [](const Operand& side) { return !side.holder; });
  if (plain == copy.operands.end())
    return false;
  if (list.memory.isImportedHostRange(plain->bounds))
    return false;
  const topology::Properties& properties = list.device.properties();
  return plain->bounds.size() <= (writes(plain->mode) ? properties.cpuCopyFromDevice : properties.cpuCopyToDevice) &&
         std::ranges::any_of(copy.operands, [&](const Operand& side) { return canBeMapped(side, list.device.card); });
}

} // namespace zesim::model
