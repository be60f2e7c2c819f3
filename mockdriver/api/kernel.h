#pragma once

#include "mockdriver/api/entry.h"

namespace zesim::api {

/// The body of every append that launches one kernel directly.
ze_result_t appendLaunch(Machine& machine, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                         const ze_group_count_t* groups, bool cooperative, ze_event_handle_t signal, uint32_t waitCount,
                         ze_event_handle_t* waits);

} // namespace zesim::api
