#include "mockdriver/api/entry.h"

#include "mockdriver/api/instance.h"
#include "mockdriver/host/large_stack.h"
#include "mockdriver/host/threads.h"
#include "ze_present.h"

#include <fmt/core.h>

namespace zesim::api {
namespace {

ze_result_t serve(host::Call& call, ze_result_t (*body)(Machine&, const void*), const void* closure) noexcept {
  const bool startsWithHandle = !call.arguments().empty() && call.arguments()[0].type == host::Argument::Type::Handle;
  Instance* instance = startsWithHandle ? Instance::of(call.arguments()[0].value) : nullptr;
  try {
    if (!instance && !(instance = defaultInstance()))
      return ZE_RESULT_ERROR_UNINITIALIZED;
    const base::Locked locked(instance->lock);
    const ze_result_t fault = instance->begin(call);
    if (model::inHostFunction)
      instance->machine.report(
          {.rule = Rule::Suspicious, .message = "a host function calls Level Zero, which the specification forbids"});
    return fault != ZE_RESULT_SUCCESS ? fault : body(instance->machine, closure);
  } catch (const model::Refusal& refusal) {
    return refusal.result;
  } catch (const std::bad_alloc&) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    const std::string text =
        fmt::format("{} failed inside the simulator: {}", functionName(call.function()), error.what());
    if (!instance)
      base::fail(text);
    instance->sink->failed(text);
    return ZE_RESULT_ERROR_UNKNOWN;
  }
}

} // namespace

const EntryTable& entryTable() {
  static const EntryTable table = [] {
    EntryTable entries{};
    for (const auto add : {
             addDriverEntries,          addDeviceEntries,      addContextEntries,
             addMemoryEntries,          addIpcEntries,         addVirtualMemoryEntries,
             addQueueEntries,           addCommandListEntries, addAppendEntries,
             addEventEntries,           addFabricEntries,      addSysmanEntries,
             addSysmanComponentEntries, addImageEntries,       addModuleEntries,
             addKernelEntries,
#if ZESIM_SPECIFICATION_1_17
             addCounterEventEntries,    addGraphEntries,       addMutableListEntries,
             addNewerAppendEntries,     addNewerDeviceEntries,
#endif
         })
      add(entries);
    return entries;
  }();
  return table;
}

ze_result_t dispatch(host::Call& call, ze_result_t (*body)(Machine&, const void*), const void* closure) noexcept {
  const host::CancellationPutOff putOff;
  if (!host::stackIsLow())
    return serve(call, body, closure);
  ze_result_t result{};
  try {
    call.site();
    host::onLargeStack([&] { result = serve(call, body, closure); });
  } catch (const std::bad_alloc&) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
  return result;
}

void refuseUnsupported(Machine& machine, std::string_view feature) {
  const std::string_view name = functionName(host::Call::current()->function());
  machine.refuse(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 {.rule = Rule::Unsupported,
                  .message = fmt::format("{}{}{} is not simulated", name, feature.empty() ? "" : " with ", feature)});
}

} // namespace zesim::api
