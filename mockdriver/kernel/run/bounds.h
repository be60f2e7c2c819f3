#pragma once

#include "mockdriver/kernel/check/access_check.h"
#include "mockdriver/kernel/run/launcher.h"

namespace zesim::kernel {

/// The fault of an access that no window holds. `locals` are the work-group's local arrays, and `ownCopy` is the
/// work-item's copy of the private variable there, if any. Bounds are no Check that a launch can leave out, because
/// only a window says where the bytes are.
Fault explainDenial(const MemoryAccess& access, const KernelData& data, std::span<const Window> locals,
                    const Window& ownCopy);

/// "the local variable tile"
std::string nameOfLocal(const KernelData& data, uint64_t object);

} // namespace zesim::kernel
