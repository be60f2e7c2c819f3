#pragma once

#include "mockdriver/model/memory/memory.h"
#include "mockdriver/model/schedule/signal.h"

#include <map>

namespace zesim::model {

/// What the driver makes when the program first asks for it, and keeps for the life of the machine.
class DriverOwned {
public:
  explicit DriverOwned(Memory& memory) : memory_(memory) {}

  /// Over all the devices of the driver handle.
  Context& defaultContext(Driver& driver);
  bool isDefaultContext(const Object& object) const;

  /// The address of 64 bits of the device's memory that count the signal's completions.
  uintptr_t counterAddress(Context& context, Device& device, Signal& signal);

private:
  struct Slab {
    Allocation* memory = nullptr;
    uint64_t used = 0; ///< bytes
  };

  Memory& memory_;
  std::map<const Driver*, Context*> contexts_;
  std::map<std::pair<const Context*, const Device*>, Slab> slabs_; ///< the newest of each
};

} // namespace zesim::model
