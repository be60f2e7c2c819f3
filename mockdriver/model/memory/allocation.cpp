#include "mockdriver/model/memory/allocation.h"

#include "mockdriver/model/memory/memory.h"

namespace zesim::model {

Allocation::Allocation(Memory& memory, const Origin& origin, Context& context, ze_memory_type_t type, Device* device)
    : serial(memory.newSerial()), origin(origin), type(type), device(device), card(device ? &device->card : nullptr),
      context(share(context)), created(here()), memory_(memory) {}

void Allocation::alias(std::shared_ptr<Storage> of, uint64_t from) {
  of->aliases.push_back(this);
  storage = std::move(of);
  offset = from;
}

void Allocation::unpinned() {
  if (freed)
    memory_.release(*this);
}

Mapping* Reservation::mappingAt(uintptr_t address) const {
  auto entry = mappings.upper_bound(address);
  return entry != mappings.begin() && (--entry)->second->range.contains(address) ? entry->second.get() : nullptr;
}

std::vector<std::shared_ptr<Mapping>> Reservation::mappingsIn(Range addresses) const {
  std::vector<std::shared_ptr<Mapping>> found;
  auto entry = mappings.upper_bound(addresses.begin);
  if (entry != mappings.begin())
    --entry;
  for (; entry != mappings.end() && entry->first < addresses.end; ++entry)
    if (entry->second->range.overlaps(addresses))
      found.push_back(entry->second);
  return found;
}

} // namespace zesim::model
