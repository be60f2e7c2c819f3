#pragma once

#include "mockdriver/model/memory/access.h"
#include "mockdriver/model/memory/memory.h"

/// The judgement of a pointer that a device is asked to use. `role` is its name in messages: "the source".
namespace zesim::model {

/// The live allocation that holds the range, or the first of the adjacent mappings that do. Otherwise refuses with
/// `use-after-free` or `out-of-bounds`.
Allocation& requireAllocation(Memory& memory, Range range, std::string_view role);

/// Reports `wrong-context` unless the memory belongs to the context. False if it is another driver handle's, and so
/// unknown to this one; Intel's driver serves all its contexts from one table.
bool checkContext(Core& core, const Allocation& allocation, const Context& context);

/// Whether the memory is in the host, on the device's card, or across a link that works.
bool reaches(const Core& core, const Device& device, const Allocation& allocation);

enum class Reach {
  Works,
  Missing, ///< there is no link
  Refused, ///< the driver claimed a link that does not work
};
/// Reports `peer-unreachable` or `link-refused` if the device cannot reach the memory. `action` completes
/// "igpu ... that it cannot reach".
Reach checkReach(Core& core, const Allocation& allocation, const Device& device, std::string_view action);

/// Addresses that a recorded command names. What they lead to is looked up at each submission.
struct Operand {
  /// Where the simulator finds the first of them, whatever is mapped there.
  std::byte* first() const {
    return holder ? holder->translate(bounds.begin) : reinterpret_cast<std::byte*>(bounds.begin);
  }

  AccessMode mode = AccessMode::Read;
  Range bounds;
  std::string_view role;
  Pieces pieces;
  std::shared_ptr<Allocation> holder; ///< the allocation or reservation; null for plain host memory
  bool mayBeUnmapped = false;         ///< a kernel's argument that was unmapped at the append too
};

/// Checks that a command of `device` in `context` may use the addresses, or refuses with the real driver's result.
/// `listPieces`, for a region with gaps, is called only once the bounds have proved plausible.
Operand makeOperand(Memory& memory, const Context& context, const Device& device, AccessMode mode, Range bounds,
                    std::string_view role, const std::function<Pieces()>& listPieces = nullptr);
/// Skips a pointer that leads nowhere, or out of the device's reach: that is a mistake only once it is followed.
void addArgument(Memory& memory, const Context& context, const Device& device, uintptr_t pointer,
                 std::vector<Operand>& operands);

/// A command's name, and where it was appended.
struct Appended {
  std::string_view name;
  Site site;
};

/// Refuses to execute a regular list if an operand's memory has been freed, or its mappings no longer suit it.
void checkOperandAgain(Core& core, const Operand& operand, const Object& list, const Device& device, Appended command);

/// Plain host memory has no record, so only looking shows that the program has unmapped or protected it since the
/// append. Reports that, and returns false.
bool checkPlainMemory(Core& core, const Operand& operand, Appended command);

/// Adds an access for each view that a checked operand now leads to.
void resolve(const Operand& operand, std::vector<Access>& accesses);

} // namespace zesim::model
