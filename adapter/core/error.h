#pragma once

#include <level_zero/ze_api.h>

#include <stdexcept>
#include <string>

namespace zesim::adapter {

/// Why an operation failed. Each but DriverFailed has the Unified Runtime result of the same name.
enum class Status {
  DriverFailed, ///< see Error::driverResult
  InvalidOperation,
  InvalidValue,
  InvalidSize,
  InvalidUsmSize,
  InvalidDevice,
  InvalidContext,
  InvalidMemObject,
  InvalidProgram,
  InvalidProgramExecutable,
  InvalidKernelArgumentIndex,
  InvalidWorkGroupSize,
  InvalidCommandBufferSyncPoint,
  InvalidCommandBufferCommand,
  ProgramBuildFailure,
  ProgramLinkFailure,
  ProfilingInfoNotAvailable,
  UnsupportedFeature,
};

/// What every operation of the core throws. Destructors warn instead.
class Error : public std::runtime_error {
public:
  Error(Status status, const std::string& message) : runtime_error(message), status_(status) {}
  Error(ze_result_t result, const char* function);

  Status status() const { return status_; }
  /// SUCCESS unless the status is DriverFailed.
  ze_result_t driverResult() const { return driverResult_; }
  bool isExhaustion() const {
    return driverResult_ == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY || driverResult_ == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }

private:
  Status status_;
  ze_result_t driverResult_ = ZE_RESULT_SUCCESS;
};

[[noreturn]] void fail(Status status, const char* message);
[[noreturn]] void fail(ze_result_t result, const char* function);

inline void require(bool condition, Status status, const char* message) {
  if (!condition)
    fail(status, message);
}

inline void check(ze_result_t result, const char* function) {
  if (result != ZE_RESULT_SUCCESS)
    fail(result, function);
}

} // namespace zesim::adapter

/// Calls a function of a Driver table and throws Error if it fails.
#define ZESIM_CALL(driver, function, ...) ::zesim::adapter::check((driver).function(__VA_ARGS__), #function)
