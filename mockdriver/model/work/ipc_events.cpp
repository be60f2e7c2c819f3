#include "mockdriver/model/work/ipc_events.h"

#include <fmt/core.h>

namespace zesim::model {

using host::SharedFile;

void makeShareable(EventPool& pool) {
  const uint64_t size = pool.capacity * sizeof(EventState);
  pool.file = SharedFile::create(SharedFile::Holds::Events, size, base::roundUp(size, host::pageSize));
  pool.file->header().poolFlags = pool.flags;
}

IpcHandle exportEvents(Core& core, Exports& exports, EventPool& pool) {
  if (!pool.file)
    core.refuse(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                {.rule = Rule::InvalidState,
                 .message = fmt::format("{} was not created with ZE_EVENT_POOL_FLAG_IPC", pool.name()),
                 .object = &pool});
  return exports.issue(pool.file, pool.name());
}

EventPool& openEvents(Core& core, Context& context, const IpcHandle& handle) {
  auto pool = std::make_shared<EventPool>(context);
  pool->file = openIpcHandle(core, handle, SharedFile::Holds::Events);
  pool->flags = pool->file->header().poolFlags;
  pool->capacity = static_cast<uint32_t>(pool->file->header().size / sizeof(EventState));
  pool->cards = context.cards;
  pool->opened = true;
  return core.handles.add(std::move(pool));
}

void withdrawEvents(Exports& exports, const EventPool& pool) {
  if (pool.file && !pool.opened && !pool.inherited)
    exports.withdraw(*pool.file);
}

} // namespace zesim::model
