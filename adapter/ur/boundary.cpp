#include "adapter/ur/boundary.h"

#include <cstdio>

namespace zesim::adapter::ur {
namespace {

struct Refusal {
  ur_result_t result;
  const char* message;
};

ur_result_t translate(ze_result_t result) {
  switch (result) {
#define ZESIM_SAME_NAME(name)                                                                                          \
  case ZE_RESULT_ERROR_##name:                                                                                         \
    return UR_RESULT_ERROR_##name;
    ZESIM_SAME_NAME(DEVICE_LOST)
    ZESIM_SAME_NAME(DEVICE_REQUIRES_RESET)
    ZESIM_SAME_NAME(DEVICE_IN_LOW_POWER_STATE)
    ZESIM_SAME_NAME(OUT_OF_HOST_MEMORY)
    ZESIM_SAME_NAME(OUT_OF_DEVICE_MEMORY)
    ZESIM_SAME_NAME(UNINITIALIZED)
    ZESIM_SAME_NAME(UNSUPPORTED_FEATURE)
    ZESIM_SAME_NAME(UNSUPPORTED_SIZE)
    ZESIM_SAME_NAME(UNSUPPORTED_ALIGNMENT)
    ZESIM_SAME_NAME(INVALID_ARGUMENT)
    ZESIM_SAME_NAME(INVALID_SIZE)
    ZESIM_SAME_NAME(INVALID_NATIVE_BINARY)
    ZESIM_SAME_NAME(INVALID_KERNEL_NAME)
    ZESIM_SAME_NAME(INVALID_KERNEL_ARGUMENT_INDEX)
    ZESIM_SAME_NAME(INVALID_KERNEL_ARGUMENT_SIZE)
    ZESIM_SAME_NAME(OVERLAPPING_REGIONS)
#undef ZESIM_SAME_NAME
  case ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION:
    return UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE;
  default:
    return UR_RESULT_ERROR_ADAPTER_SPECIFIC;
  }
}

ur_result_t translate(const Error& error) {
  switch (error.status()) {
  case Status::DriverFailed:
    return translate(error.driverResult());
  case Status::InvalidOperation:
    return UR_RESULT_ERROR_INVALID_OPERATION;
  case Status::InvalidValue:
    return UR_RESULT_ERROR_INVALID_VALUE;
  case Status::InvalidSize:
    return UR_RESULT_ERROR_INVALID_SIZE;
  case Status::InvalidUsmSize:
    return UR_RESULT_ERROR_INVALID_USM_SIZE;
  case Status::InvalidDevice:
    return UR_RESULT_ERROR_INVALID_DEVICE;
  case Status::InvalidContext:
    return UR_RESULT_ERROR_INVALID_CONTEXT;
  case Status::InvalidMemObject:
    return UR_RESULT_ERROR_INVALID_MEM_OBJECT;
  case Status::InvalidProgram:
    return UR_RESULT_ERROR_INVALID_PROGRAM;
  case Status::InvalidProgramExecutable:
    return UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE;
  case Status::InvalidKernelArgumentIndex:
    return UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  case Status::InvalidWorkGroupSize:
    return UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE;
  case Status::InvalidCommandBufferSyncPoint:
    return UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_SYNC_POINT_EXP;
  case Status::InvalidCommandBufferCommand:
    return UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP;
  case Status::ProgramBuildFailure:
    return UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE;
  case Status::ProgramLinkFailure:
    return UR_RESULT_ERROR_PROGRAM_LINK_FAILURE;
  case Status::ProfilingInfoNotAvailable:
    return UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE;
  case Status::UnsupportedFeature:
    return UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
  }
  return UR_RESULT_ERROR_UNKNOWN;
}

ur_result_t note(ur_result_t result, const char* message, ze_result_t driverResult = ZE_RESULT_SUCCESS) {
  LastError& last = lastError();
  std::snprintf(last.message, sizeof last.message, "%s", message);
  last.driverResult = static_cast<int32_t>(driverResult);
  return result;
}

} // namespace

void refuse(ur_result_t result, const char* message) {
  throw Refusal{result, message};
}

ur_result_t unanswered(ur_result_t result) {
  return note(result, "the adapter has no answer to that query");
}

LastError& lastError() {
  thread_local LastError last{};
  return last;
}

ur_result_t resultOfException() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return note(refusal.result, refusal.message);
  } catch (const Error& error) {
    return note(translate(error), error.what(), error.driverResult());
  } catch (const std::bad_alloc&) {
    return note(UR_RESULT_ERROR_OUT_OF_HOST_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return note(UR_RESULT_ERROR_ADAPTER_SPECIFIC, error.what());
  } catch (...) {
    return note(UR_RESULT_ERROR_UNKNOWN, "an unknown exception was thrown");
  }
}

} // namespace zesim::adapter::ur
