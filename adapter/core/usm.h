#pragma once

#include "adapter/core/commands.h"

/// The program's own allocations and frees of unified shared memory. Call them with no lock held, since they may wait.
namespace zesim::adapter {

/// If memory is exhausted while some is freed but not yet idle, waits for the context's queues and tries again.
void* allocateUsm(Context& context, const MemoryRequest& request);
void freeUsm(Context& context, void* pointer);

/// `address` is set at once, and may be used by what is ordered after the command. Without a pool, the device's
/// current one is used.
Ref<Event> allocateInOrder(Queue& queue, MemoryKind kind, size_t size, UsmPool* pool, void*& address,
                           const SubmitOptions& options = {});
/// The memory is free once the command is complete.
Ref<Event> freeInOrder(Queue& queue, void* pointer, const SubmitOptions& options = {});

} // namespace zesim::adapter
