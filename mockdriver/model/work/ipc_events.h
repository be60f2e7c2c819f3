#pragma once

#include "mockdriver/model/memory/exports.h"
#include "mockdriver/model/work/event.h"

/// Event pools that are shared between processes: their states lie in a file.
namespace zesim::model {

/// For a new pool, before it has events.
void makeShareable(EventPool& pool);
IpcHandle exportEvents(Core& core, Exports& exports, EventPool& pool);
EventPool& openEvents(Core& core, Context& context, const IpcHandle& handle);
/// The pool is going away, so its handles are stale from now on.
void withdrawEvents(Exports& exports, const EventPool& pool);

} // namespace zesim::model
