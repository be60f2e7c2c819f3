#pragma once

#include "mockdriver/api/arguments.h"
#include "mockdriver/model/memory/ipc.h"

namespace zesim::api {

/// The body of zeMemGetIpcHandle.
void getIpcHandle(Machine& machine, ze_context_handle_t context, const void* pointer, ze_ipc_mem_handle_t* out);

/// Only a build with headers of specification 1.17 has it.
void addNewerMemoryEntries(EntryTable& table);

/// Answers the export query in a chain of properties.
inline void lendDescriptor(Machine& machine, const model::Exportable& bytes, ze_external_memory_export_fd_t& query) {
  query.fd = machine.memory.exports.lend(bytes.file, bytes.name, bytes.offset);
}

} // namespace zesim::api
