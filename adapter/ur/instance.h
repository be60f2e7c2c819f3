#pragma once

#include "adapter/core/adapter.h"

#include <ur_api.h>

namespace zesim::adapter::ur {

/// An adapter to be driven through the ur* functions, which the static library defines. urAdapterGet is the exception:
/// handle() stands for it. The instance must outlive every context made from it.
class Instance {
public:
  Instance(const Driver& driver, Options options);

  ur_adapter_handle_t handle();

private:
  Adapter adapter_;
};

} // namespace zesim::adapter::ur
