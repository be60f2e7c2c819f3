// Which call of the driver to fail in a step.

#include "proof/generate/draft.h"

#include <array>

namespace zesim::proof {
namespace {

/// The driver functions that a fault in this step may hit; one that is listed twice is twice as likely. Calls that
/// release something are left alone where their caller could not report the failure.
std::vector<Function> fallibleFunctions(const Scope& scope, const Operation& operation) {
  using enum Function;
  using Functions = std::vector<Function>;
  return std::visit(
      Overloaded{[](const CreateContext&) { return Functions{zeContextCreateEx}; },
                 [](const Allocate& step) {
                   if (step.kind != MemoryKind::Device)
                     return Functions{step.kind == MemoryKind::Host ? zeMemAllocHost : zeMemAllocShared};
                   return Functions{zeMemAllocDevice, zeContextMakeMemoryResident, zeContextMakeMemoryResident,
                                    zeDeviceCanAccessPeer, zeDeviceGetP2PProperties};
                 },
                 [&](const Free& step) {
                   return scope.at(step.name).size >= largeBytes ? Functions{zeMemFree, zeMemFreeExt} : Functions{};
                 },
                 [](const Enable&) {
                   return Functions{zeContextMakeMemoryResident, zeContextMakeMemoryResident,
                                    zeContextMakeMemoryResident, zeDeviceCanAccessPeer, zeDeviceGetP2PProperties};
                 },
                 [](const Disable&) {
                   return Functions{zeContextEvictMemory, zeContextEvictMemory, zeCommandListHostSynchronize};
                 },
                 [](const Query&) { return Functions{zeDeviceCanAccessPeer, zeDeviceGetP2PProperties}; },
                 [](const Copy&) {
                   return Functions{zeCommandListAppendMemoryCopy,
                                    zeCommandListAppendMemoryCopy,
                                    zeCommandListAppendMemoryCopy,
                                    zeCommandListAppendBarrier,
                                    zeCommandListCreateImmediate,
                                    zeCommandListHostSynchronize,
                                    zeEventHostSynchronize,
                                    zeEventCreate,
                                    zeEventPoolCreate,
                                    zeEventHostReset,
                                    zeMemAllocHost,
                                    zeDeviceCanAccessPeer};
                 },
                 [](const Fill&) {
                   return Functions{zeCommandListAppendMemoryFill, zeCommandListAppendMemoryCopy, zeEventCreate,
                                    zeDeviceCanAccessPeer};
                 },
                 [](const Launch&) {
                   return Functions{zeCommandListAppendLaunchKernel, zeKernelSetArgumentValue, zeEventCreate};
                 },
                 [](const Barrier&) { return Functions{zeCommandListAppendBarrier, zeEventCreate}; },
                 [](const BufferUse&) {
                   return Functions{zeCommandListAppendMemoryCopy,
                                    zeMemAllocDevice,
                                    zeContextMakeMemoryResident,
                                    zeMemAllocHost,
                                    zeEventCreate,
                                    zeCommandListAppendBarrier,
                                    zeCommandListCreateImmediate,
                                    zeCommandListHostSynchronize,
                                    zeEventHostSynchronize};
                 },
                 [](const ReleaseContext&) { return Functions{}; }, [](const Start&) { return Functions{}; },
                 [](const CreateBuffer&) { return Functions{}; }, [](const CreateQueue&) { return Functions{}; },
                 [](const Threads&) { return Functions{}; }},
      operation);
}

} // namespace

std::optional<topology::CallFault> chooseFault(const Draft& draft, const Operation& operation) {
  using enum Function;
  Dice& dice = draft.dice;
  // What another adapter owes after a failure is clear only where memory runs out.
  const bool onlyExhaustion = !draft.profile.promises;
  const bool isSwitch = as<Enable>(operation) || as<Disable>(operation);
  if (draft.amongThreads || !draft.profile.driverFailures || (onlyExhaustion && !as<Allocate>(operation)) ||
      !dice.percent(isSwitch ? 25 : 12))
    return std::nullopt;
  const std::vector<Function> functions = fallibleFunctions(draft.scope, operation);
  if (functions.empty())
    return std::nullopt;
  const Function function = dice.pick(functions);
  const bool asksPeer = function == zeDeviceCanAccessPeer || function == zeDeviceGetP2PProperties;
  const bool repeated = function == zeContextMakeMemoryResident || function == zeContextEvictMemory ||
                        function == zeCommandListAppendMemoryCopy;
  const uint64_t nth = dice.percent(repeated ? 40 : 85) ? 1 : dice.pick(std::array<uint64_t, 4>{2, 2, 2, 3});
  if (onlyExhaustion)
    return asksPeer ? std::nullopt
                    : std::optional(topology::CallFault{function, nth, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY});
  const ze_result_t result = dice.pick(
      std::array{asksPeer ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                 ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, ZE_RESULT_ERROR_UNKNOWN});
  return topology::CallFault{function, nth, result};
}

} // namespace zesim::proof
