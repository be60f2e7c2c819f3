#pragma once

#include "adapter/core/command_buffer.h"
#include "adapter/ur/enqueue.h"

namespace zesim::adapter::ur {

inline CommandBuffer::Command& commandOf(ur_exp_command_buffer_command_handle_t handle) {
  demand(handle != nullptr, UR_RESULT_ERROR_INVALID_NULL_HANDLE, "a handle is null");
  return *static_cast<CommandBuffer::Command*>(reinterpret_cast<Object*>(handle));
}

} // namespace zesim::adapter::ur
