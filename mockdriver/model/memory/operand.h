#pragma once

#include "mockdriver/model/objects/misuse.h"
#include "mockdriver/model/schedule/command.h"

/// The judgement of a pointer that a device is asked to use. `role` is its name in messages: "the source".
namespace zesim::model {

/// The live allocation that holds the range, or the first of the adjacent mappings that do. Otherwise refuses with
/// `use-after-free` or `out-of-bounds`.
Allocation& requireAllocation(Machine& machine, Range range, std::string_view role);

/// Reports `wrong-context` unless the memory belongs to the context. False if it is another driver handle's, and so
/// unknown to this one; Intel's driver serves all its contexts from one table.
bool checkContext(Machine& machine, const Allocation& allocation, const Context& context);

enum class Reach {
  Works,
  Missing, ///< there is no link
  Refused, ///< the driver claimed a link that does not work
};
/// Reports `peer-unreachable` or `link-refused` if the device cannot reach the memory. `action` completes
/// "igpu ... that it cannot reach".
Reach checkReach(Machine& machine, const Allocation& allocation, const Device& device, std::string_view action);

/// Memory that a copy, a fill or a query reads or writes.
struct Operand {
  std::byte* bytes = nullptr;  ///< where the first of them really is
  const Card* owner = nullptr; ///< null for memory in the host
  bool corrupted = false;      ///< it is reached over a link that damages data
};

/// Checks that a command of `device` in `context` may use the bytes of `touch`, whose allocation is not yet set, and
/// adds what it touches to `touches`. Refuses with the real driver's result if not.
Operand resolveOperand(Machine& machine, const Context& context, const Device& device, Access touch,
                       std::string_view role, std::vector<Access>& touches);

/// malloc memory has no record, so only looking shows that the program has unmapped it since the append. Reports
/// `use-after-free` and returns false if it has.
bool checkHostMemory(Machine& machine, const RecordedCommand& step);

} // namespace zesim::model
