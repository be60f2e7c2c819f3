#include "adapter/core/program.h"
#include "adapter/ur/answer.h"
#include "adapter/ur/enqueue.h"

#include <algorithm>

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

Program::Bytes bytesOf(const void* data, size_t size) {
  const auto* start = static_cast<const uint8_t*>(notNull(data));
  demand(size > 0, UR_RESULT_ERROR_INVALID_SIZE, "the program's code is empty");
  return {start, start + size};
}

std::string textOf(const char* options) {
  return options ? options : "";
}

void link(Context& context, const std::vector<Device*>& devices, const std::vector<Program*>& inputs,
          const char* options, ur_program_handle_t* out) {
  *notNull(out) = nullptr;
  auto linked = make<Program>(context, devices, std::vector<Program::Bytes>(devices.size()));
  try {
    linked->link(devices, inputs, textOf(options));
  } catch (const Error& error) {
    // The caller gets a program even so, to read the log from.
    if (error.status() == Status::ProgramLinkFailure)
      handOut(out, linked);
    throw;
  }
  handOut(out, std::move(linked));
}

ur_result_t answerBinarySizes(Program& program, const Answer& answer) {
  std::vector<size_t> sizes;
  for (Device* device : program.devices())
    sizes.push_back(program.binary(*device).size());
  return answer.list(sizes);
}

/// The caller's buffer holds a pointer for each device, to room for its binary or null.
void copyBinaries(Program& program, size_t capacity, void* value, size_t* sizeOut) {
  const size_t needed = program.devices().size() * sizeof(uint8_t*);
  demand(!value || capacity >= needed, UR_RESULT_ERROR_INVALID_SIZE, "there must be a pointer for each device");
  if (sizeOut)
    *sizeOut = needed;
  for (size_t index = 0; value && index < program.devices().size(); ++index)
    if (uint8_t* room = static_cast<uint8_t**>(value)[index])
      std::ranges::copy(program.binary(*program.devices()[index]), room);
}

std::string joinedKernelNames(Program& program) {
  std::string joined;
  for (const std::string& name : program.kernelNames())
    joined += (joined.empty() ? "" : ";") + name;
  return joined;
}

ur_program_build_status_t statusOf(Program::State state) {
  if (state == Program::State::Source)
    return UR_PROGRAM_BUILD_STATUS_NONE;
  return state == Program::State::Failed ? UR_PROGRAM_BUILD_STATUS_ERROR : UR_PROGRAM_BUILD_STATUS_SUCCESS;
}

ur_program_binary_type_t binaryTypeOf(Program::State state) {
  if (state == Program::State::Executable)
    return UR_PROGRAM_BINARY_TYPE_EXECUTABLE;
  return state == Program::State::Compiled ? UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT : UR_PROGRAM_BINARY_TYPE_NONE;
}

Place placeInGlobal(Queue& queue, Program& program, const char* name, size_t offset, size_t count) {
  const std::span<std::byte> global = program.global(queue.device(), notNull(name));
  demand(offset <= global.size() && count <= global.size() - offset, UR_RESULT_ERROR_INVALID_VALUE,
         "the range does not lie within the global variable");
  return Place(global.data() + offset);
}

} // namespace

ur_result_t urProgramCreateWithIL(ur_context_handle_t hContext, const void* pIL, size_t length,
                                  const ur_program_properties_t* /*pProperties*/, ur_program_handle_t* phProgram) {
  return guard([&] { handOut(phProgram, make<Program>(object(hContext), bytesOf(pIL, length))); });
}

ur_result_t urProgramCreateWithBinary(ur_context_handle_t hContext, uint32_t numDevices, ur_device_handle_t* phDevices,
                                      size_t* pLengths, const uint8_t** ppBinaries,
                                      const ur_program_properties_t* /*pProperties*/, ur_program_handle_t* phProgram) {
  return guard([&] {
    demand(numDevices > 0, UR_RESULT_ERROR_INVALID_SIZE, "a program needs at least one device");
    std::vector<Program::Bytes> binaries;
    for (uint32_t index = 0; index < numDevices; ++index) {
      demand(notNull(ppBinaries)[index] && notNull(pLengths)[index] > 0, UR_RESULT_ERROR_INVALID_VALUE,
             "a binary is null or empty");
      binaries.push_back(bytesOf(ppBinaries[index], pLengths[index]));
    }
    handOut(phProgram, make<Program>(object(hContext), objects(phDevices, numDevices), std::move(binaries)));
  });
}

ur_result_t urProgramCreateWithNativeHandle(ur_native_handle_t hNativeProgram, ur_context_handle_t hContext,
                                            const ur_program_native_properties_t* pProperties,
                                            ur_program_handle_t* phProgram) {
  return guard([&] {
    notNull(phProgram);
    handOut(phProgram, make<Program>(object(hContext), fromNative<ze_module_handle_t>(hNativeProgram, pProperties)));
  });
}

ur_result_t urProgramGetNativeHandle(ur_program_handle_t hProgram, ur_native_handle_t* phNativeProgram) {
  return guard([&] {
    Program& program = object(hProgram);
    *notNull(phNativeProgram) = toNative(program.module(program.anyBuilt()));
  });
}

ur_result_t urProgramBuild(ur_context_handle_t /*hContext*/, ur_program_handle_t hProgram, const char* pOptions) {
  return guard([&] { object(hProgram).build(object(hProgram).devices(), textOf(pOptions)); });
}

ur_result_t urProgramBuildExp(ur_program_handle_t hProgram, uint32_t numDevices, ur_device_handle_t* phDevices,
                              const char* pOptions) {
  return guard([&] { object(hProgram).build(objects(phDevices, numDevices), textOf(pOptions)); });
}

ur_result_t urProgramCompile(ur_context_handle_t /*hContext*/, ur_program_handle_t hProgram, const char* pOptions) {
  return guard([&] { object(hProgram).compile(object(hProgram).devices(), textOf(pOptions)); });
}

ur_result_t urProgramCompileExp(ur_program_handle_t hProgram, uint32_t numDevices, ur_device_handle_t* phDevices,
                                const char* pOptions) {
  return guard([&] { object(hProgram).compile(objects(phDevices, numDevices), textOf(pOptions)); });
}

ur_result_t urProgramLink(ur_context_handle_t hContext, uint32_t count, const ur_program_handle_t* phPrograms,
                          const char* pOptions, ur_program_handle_t* phProgram) {
  return guard(
      [&] { link(object(hContext), object(hContext).devices(), objects(phPrograms, count), pOptions, phProgram); });
}

ur_result_t urProgramLinkExp(ur_context_handle_t hContext, uint32_t numDevices, ur_device_handle_t* phDevices,
                             uint32_t count, const ur_program_handle_t* phPrograms, const char* pOptions,
                             ur_program_handle_t* phProgram) {
  return guard(
      [&] { link(object(hContext), objects(phDevices, numDevices), objects(phPrograms, count), pOptions, phProgram); });
}

ur_result_t urProgramRetain(ur_program_handle_t hProgram) {
  return retain(hProgram);
}

ur_result_t urProgramRelease(ur_program_handle_t hProgram) {
  return release(hProgram);
}

ur_result_t urProgramSetSpecializationConstants(ur_program_handle_t hProgram, uint32_t count,
                                                const ur_specialization_constant_info_t* pSpecConstants) {
  return guard([&] {
    Program& program = object(hProgram);
    for (const ur_specialization_constant_info_t& constant : std::span(notNull(pSpecConstants), count)) {
      demand(constant.pValue && constant.size > 0, UR_RESULT_ERROR_INVALID_VALUE, "a constant has no value");
      program.setConstant(constant.id, {static_cast<const uint8_t*>(constant.pValue), constant.size});
    }
  });
}

ur_result_t urProgramGetInfo(ur_program_handle_t hProgram, ur_program_info_t propName, size_t propSize,
                             void* pPropValue, size_t* pPropSizeRet) {
  return guard([&] {
    Program& program = object(hProgram);
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_PROGRAM_INFO_REFERENCE_COUNT:
      return answer.references(program);
    case UR_PROGRAM_INFO_CONTEXT:
      return answer.handle<ur_context_handle_t>(&program.context());
    case UR_PROGRAM_INFO_NUM_DEVICES:
      return answer.as<uint32_t>(static_cast<uint32_t>(program.devices().size()));
    case UR_PROGRAM_INFO_DEVICES:
      return answer.handles<ur_device_handle_t>(program.devices());
    case UR_PROGRAM_INFO_IL:
      return answer.list(program.il());
    case UR_PROGRAM_INFO_BINARY_SIZES:
      return answerBinarySizes(program, answer);
    case UR_PROGRAM_INFO_BINARIES:
      copyBinaries(program, propSize, pPropValue, pPropSizeRet);
      return UR_RESULT_SUCCESS;
    case UR_PROGRAM_INFO_NUM_KERNELS:
      return answer.as<size_t>(program.kernelNames().size());
    case UR_PROGRAM_INFO_KERNEL_NAMES:
      return answer.text(joinedKernelNames(program));
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urProgramGetBuildInfo(ur_program_handle_t hProgram, ur_device_handle_t hDevice,
                                  ur_program_build_info_t propName, size_t propSize, void* pPropValue,
                                  size_t* pPropSizeRet) {
  return guard([&] {
    const Program::BuildInfo build = object(hProgram).buildInfo(object(hDevice));
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    switch (propName) {
    case UR_PROGRAM_BUILD_INFO_STATUS:
      return answer.as<ur_program_build_status_t>(statusOf(build.state));
    case UR_PROGRAM_BUILD_INFO_OPTIONS:
      return answer.text(build.options);
    case UR_PROGRAM_BUILD_INFO_LOG:
      return answer.text(build.log);
    case UR_PROGRAM_BUILD_INFO_BINARY_TYPE:
      return answer.as<ur_program_binary_type_t>(binaryTypeOf(build.state));
    default:
      return UR_RESULT_ERROR_INVALID_ENUMERATION;
    }
  });
}

ur_result_t urProgramGetFunctionPointer(ur_device_handle_t hDevice, ur_program_handle_t hProgram,
                                        const char* pFunctionName, void** ppFunctionPointer) {
  return guard([&] {
    Program& program = object(hProgram);
    *notNull(ppFunctionPointer) = nullptr;
    const ze_result_t result = program.context().ze().zeModuleGetFunctionPointer(
        program.module(object(hDevice)), notNull(pFunctionName), ppFunctionPointer);
    if (result == ZE_RESULT_ERROR_INVALID_FUNCTION_NAME || result == ZE_RESULT_ERROR_INVALID_ARGUMENT) {
      const std::vector<std::string> kernels = program.kernelNames();
      demand(std::ranges::find(kernels, pFunctionName) != kernels.end(), UR_RESULT_ERROR_INVALID_KERNEL_NAME,
             "the program has no function of that name");
      refuse(UR_RESULT_ERROR_FUNCTION_ADDRESS_NOT_AVAILABLE, "a kernel has no address");
    }
    check(result, "zeModuleGetFunctionPointer");
  });
}

ur_result_t urProgramGetGlobalVariablePointer(ur_device_handle_t hDevice, ur_program_handle_t hProgram,
                                              const char* pGlobalVariableName, size_t* pGlobalVariableSizeRet,
                                              void** ppGlobalVariablePointerRet) {
  return guard([&] {
    Program& program = object(hProgram);
    const std::span<std::byte> global = program.global(object(hDevice), notNull(pGlobalVariableName));
    *notNull(ppGlobalVariablePointerRet) = global.data();
    if (pGlobalVariableSizeRet)
      *pGlobalVariableSizeRet = global.size();
    program.context().expectForeignMemory();
  });
}

ur_result_t urEnqueueDeviceGlobalVariableWrite(ur_queue_handle_t hQueue, ur_program_handle_t hProgram, const char* name,
                                               bool blockingWrite, size_t count, size_t offset, const void* pSrc,
                                               uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                               ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_DEVICE_GLOBAL_VARIABLE_WRITE, blockingWrite,
                 {numEventsInWaitList, phEventWaitList, phEvent}, [&](Queue& queue, SubmitOptions& options) {
                   options.program = &object(hProgram);
                   return copy(queue, placeInGlobal(queue, *options.program, name, offset, count), Place(notNull(pSrc)),
                               {count}, options);
                 });
}

ur_result_t urEnqueueDeviceGlobalVariableRead(ur_queue_handle_t hQueue, ur_program_handle_t hProgram, const char* name,
                                              bool blockingRead, size_t count, size_t offset, void* pDst,
                                              uint32_t numEventsInWaitList, const ur_event_handle_t* phEventWaitList,
                                              ur_event_handle_t* phEvent) {
  return enqueue(hQueue, UR_COMMAND_DEVICE_GLOBAL_VARIABLE_READ, blockingRead,
                 {numEventsInWaitList, phEventWaitList, phEvent}, [&](Queue& queue, SubmitOptions& options) {
                   options.program = &object(hProgram);
                   return copy(queue, Place(notNull(pDst)), placeInGlobal(queue, *options.program, name, offset, count),
                               {count}, options);
                 });
}
