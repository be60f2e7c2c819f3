#include "mockdriver/model/work/driver_owned.h"

#include "support/text.h"

#include <algorithm>

namespace zesim::model {
namespace {

constexpr Origin counters{.came = "counters of events, first asked for",
                          .releasedBy = "the driver",
                          .ownsBytes = true,
                          .alwaysResident = true};
constexpr uint64_t slabSize = 64 * KiB;

} // namespace

Context& DriverOwned::defaultContext(Driver& driver) {
  Context*& context = contexts_[&driver];
  if (!context)
    context = &createContext(memory_.core, driver, driver.devices);
  return *context;
}

bool DriverOwned::isDefaultContext(const Object& object) const {
  return std::ranges::any_of(contexts_, [&](const auto& entry) { return entry.second == &object; });
}

uintptr_t DriverOwned::counterAddress(Context& context, Device& device, Signal& signal) {
  if (signal.counter.address != 0)
    return signal.counter.address;
  Slab& slab = slabs_[{&context, &device}];
  if (!slab.memory || slab.used == slabSize) {
    slab = {&memory_.allocate({context, ZE_MEMORY_TYPE_DEVICE, &device, slabSize}, counters)};
    slab.memory->storage->mayHoldData = true;
  }
  const uintptr_t address = slab.memory->range.begin + slab.used;
  slab.used += sizeof(uint64_t);
  signal.counter = {address, reinterpret_cast<std::atomic<uint64_t>*>(slab.memory->translate(address))};
  *signal.counter.value = signal.completions;
  return address;
}

} // namespace zesim::model
