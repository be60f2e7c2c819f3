#include "mockdriver/api/arguments.h"
#include "mockdriver/model/work/release.h"

#include <fmt/core.h>

namespace zesim::api {
namespace {

using model::Context;
using model::Device;

void zeContextCreateEx(Machine& machine, ze_driver_handle_t handle, const ze_context_desc_t* desc, uint32_t deviceCount,
                       ze_device_handle_t* deviceHandles, ze_context_handle_t* out) {
  model::Driver& driver = machine.get<model::Driver>(handle);
  requirePointer(machine, desc, "desc");
  ze_context_handle_t& result = required(machine, out, "phContext");
  const std::vector<Device*> devices = getAll<Device>(machine, deviceCount, deviceHandles, "phDevices");
  for (const Device* device : devices)
    if (&device->driver != &driver)
      machine.refuse(
          ZE_RESULT_ERROR_INVALID_ARGUMENT,
          {.rule = Rule::WrongContext,
           .message = fmt::format("{} belongs to {}, not {}", device->name(), device->driver.name(), driver.name()),
           .hint = "a context holds devices of one driver handle only"});
  result = createContext(machine, driver, devices.empty() ? driver.devices : devices).as<ze_context_handle_t>();
}

void zeContextCreate(Machine& machine, ze_driver_handle_t driver, const ze_context_desc_t* desc,
                     ze_context_handle_t* out) {
  zeContextCreateEx(machine, driver, desc, 0, nullptr, out);
}

void zeContextDestroy(Machine& machine, ze_context_handle_t handle) {
  Context& context = machine.get<Context>(handle);
  if (machine.driverOwned.isDefaultContext(context)) // Intel's driver deletes it, and goes on using it
    machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   {.rule = Rule::InvalidState,
                    .message = context.name() + " is the default context, which the driver owns, and is destroyed",
                    .object = &context});
  destroyContext(machine.scheduler, context);
}

void zeContextGetStatus(Machine& machine, ze_context_handle_t context) {
  machine.get<Context>(context); // Intel's driver says SUCCESS even after a device is lost
}

/// Simulated devices have no caches, so whatever has been written is visible already.
void zeContextSystemBarrier(Machine& machine, ze_context_handle_t context, ze_device_handle_t device) {
  machine.checkMembership(machine.get<Context>(context), machine.get<Device>(device));
}

void zeContextMakeMemoryResident(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                                 void* pointer, size_t size) {
  requirePointer(machine, pointer, "ptr");
  makeResident(machine.memory, machine.get<Context>(context), machine.get<Device>(device),
               model::rangeAt(pointer, size));
}

void zeContextEvictMemory(Machine& machine, ze_context_handle_t context, ze_device_handle_t device, void* pointer,
                          size_t size) {
  requirePointer(machine, pointer, "ptr");
  evict(machine.memory, machine.get<Context>(context), machine.get<Device>(device), model::rangeAt(pointer, size));
}

} // namespace

void addContextEntries(EntryTable& table) {
  ZESIM_ENTRY(zeContextCreateEx);
  ZESIM_ENTRY(zeContextCreate);
  ZESIM_ENTRY(zeContextDestroy);
  ZESIM_ENTRY(zeContextGetStatus);
  ZESIM_ENTRY(zeContextSystemBarrier);
  ZESIM_ENTRY(zeContextMakeMemoryResident);
  ZESIM_ENTRY(zeContextEvictMemory);
}

} // namespace zesim::api
