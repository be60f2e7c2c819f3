#include "adapter/core/usm.h"

namespace zesim::adapter {
namespace {

constexpr std::byte zero{};

void* allocateOrWait(Context& context, const MemoryRequest& request) {
  try {
    return context.memory().allocate(request);
  } catch (const Error& error) {
    if (!error.isExhaustion() || !(context.memory().hasRetiring() || context.poolCache().hasCached()))
      throw;
  }
  context.queues().finish();
  context.poolCache().trimAll();
  return context.memory().allocate(request);
}

} // namespace

void* allocateUsm(Context& context, const MemoryRequest& request) {
  void* pointer = allocateOrWait(context, request);
  if (!request.pool || !request.pool->zeroed())
    return pointer;
  try {
    Queue queue(context, request.device ? *request.device : *context.devices().front());
    fill(queue, Place(pointer), {&zero, 1}, {request.size}, {.blocking = true});
  } catch (...) {
    context.memory().freeOrWarn(pointer);
    throw;
  }
  return pointer;
}

void freeUsm(Context& context, void* pointer) {
  context.poolCache().forget(pointer);
  context.memory().free(pointer);
}

Ref<Event> allocateInOrder(Queue& queue, MemoryKind kind, size_t size, UsmPool* pool, void*& address,
                           const SubmitOptions& options) {
  Context& context = queue.context();
  PoolCache& cache = context.poolCache();
  const MemoryRequest request{.kind = kind,
                              .device = kind == MemoryKind::Host ? nullptr : &queue.device(),
                              .size = size,
                              .pool = pool ? pool : &cache.currentPool(queue.device())};
  void* pointer = cache.reuse(request, queue, options.after);
  if (!pointer) {
    cache.releaseSurplus();
    pointer = allocateOrWait(context, request);
    cache.adopt(pointer, request);
  }
  try {
    Ref<Event> done =
        request.pool->zeroed() ? fill(queue, Place(pointer), {&zero, 1}, {size}, options) : join(queue, options);
    address = pointer;
    return done;
  } catch (...) {
    freeUsm(context, pointer);
    throw;
  }
}

Ref<Event> freeInOrder(Queue& queue, void* pointer, const SubmitOptions& options) {
  const std::optional<Allocation> allocation = queue.context().memory().find(pointer);
  require(allocation && allocation->base == pointer, Status::InvalidValue,
          "the pointer is not the start of an allocation, or was freed before");
  Ref<Event> done = barrier(queue, options);
  queue.context().poolCache().put(*allocation, done ? done->origin().end : queue.latest(), queue.options().inOrder);
  return done;
}

} // namespace zesim::adapter
