#include "adapter/ur/instance.h"

#include "adapter/ur/boundary.h"
#include "adapter/ur/dispatch.h"

namespace zesim::adapter::ur {

Instance::Instance(const Driver& driver, Options options) : adapter_(driver, std::move(options), &dispatchTable()) {}

ur_adapter_handle_t Instance::handle() {
  return handleOf<ur_adapter_handle_t>(&adapter_);
}

} // namespace zesim::adapter::ur
