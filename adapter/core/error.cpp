#include "adapter/core/error.h"

#include "support/ze_names.h"

namespace zesim::adapter {

Error::Error(ze_result_t result, const char* function)
    : runtime_error(std::string(function) + " returned " + std::string(resultName(result))),
      status_(Status::DriverFailed), driverResult_(result) {}

void fail(Status status, const char* message) {
  throw Error(status, message);
}

void fail(ze_result_t result, const char* function) {
  throw Error(result, function);
}

} // namespace zesim::adapter
