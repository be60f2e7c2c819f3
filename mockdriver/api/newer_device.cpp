// What specification 1.13 and later add to drivers and devices.

#include "mockdriver/api/arguments.h"
#include "mockdriver/api/properties.h"

namespace zesim::api {
namespace {

using model::Device;

void zeDriverGetDefaultContext(Machine& machine, ze_driver_handle_t driver, ze_context_handle_t* out) {
  *out = machine.driverOwned.defaultContext(machine.get<model::Driver>(driver)).as<ze_context_handle_t>();
}

/// The one function that returns a handle and no result code. It stays null after a failure.
ze_context_handle_t ZE_APICALL defaultContextEntry(ze_driver_handle_t driver) {
  ze_context_handle_t context = nullptr;
  const host::Argument raw[] = {argumentOf(driver)};
  host::Call call(Function::zeDriverGetDefaultContext, __builtin_dwarf_cfa(), raw);
  dispatch(call, [&](Machine& machine) { zeDriverGetDefaultContext(machine, driver, &context); });
  return context;
}

/// A card's work includes that of its tiles.
ze_result_t zeDeviceSynchronize(Machine& machine, ze_device_handle_t handle) {
  const Device& device = machine.get<Device>(handle);
  for (const std::shared_ptr<model::Stream>& stream : machine.scheduler.work.unsettledStreams())
    if (&stream->device.card == &device.card && std::ranges::includes(device.tiles, stream->device.tiles))
      if (const ze_result_t result = machine.scheduler.waits.wait(*stream, model::waitForever);
          result != ZE_RESULT_SUCCESS)
        return result;
  return device.card.isLost() ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

/// Intel's driver gives every GPU the same widths.
void zeDeviceGetVectorWidthPropertiesExt(Machine& machine, ze_device_handle_t handle, uint32_t* count,
                                         ze_device_vector_width_properties_ext_t* out) {
  const topology::Properties& card = machine.get<Device>(handle).properties();
  const uint32_t doubles = card.fp64 ? 1 : 0;
  enumerate(machine, count, out, 1, [&](ze_device_vector_width_properties_ext_t& widths, size_t) {
    answer(widths, {.vector_width_size = card.subGroupSizes.front(),
                    .preferred_vector_width_char = 16,
                    .preferred_vector_width_short = 8,
                    .preferred_vector_width_int = 4,
                    .preferred_vector_width_long = 1,
                    .preferred_vector_width_float = 1,
                    .preferred_vector_width_double = doubles,
                    .preferred_vector_width_half = 8,
                    .native_vector_width_char = 16,
                    .native_vector_width_short = 8,
                    .native_vector_width_int = 4,
                    .native_vector_width_long = 1,
                    .native_vector_width_float = 1,
                    .native_vector_width_double = doubles,
                    .native_vector_width_half = 8});
  });
}

} // namespace

void describeNewerCapabilities(const topology::Properties& card, uint32_t own, ze_device_properties_t& properties) {
  constexpr uint32_t olderGraphType = 0x00030029;
  for (const uint32_t type : {uint32_t{ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_PROPERTIES}, olderGraphType})
    if (auto* graphs = findExtension<ze_record_replay_graph_ext_properties_t>(properties, own, type))
      graphs->graphFlags = card.graphs ? uint32_t{ZE_RECORD_REPLAY_GRAPH_EXT_FLAG_IMMUTABLE_GRAPH} : 0;

  constexpr uint32_t shape = ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT | ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE |
                             ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET | ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT |
                             ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS;
  constexpr uint32_t byMutableCommands[] = {
      0, shape, shape | ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS | ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION};
  if (auto* lists = findExtension<ze_mutable_command_list_exp_properties_t>(
          properties, own, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES))
    answer(*lists, {.mutableCommandFlags = byMutableCommands[static_cast<size_t>(card.mutableCommands)]});
}

void addNewerDeviceEntries(EntryTable& table) {
  table[static_cast<size_t>(Function::zeDriverGetDefaultContext)] = reinterpret_cast<void*>(&defaultContextEntry);
  ZESIM_ENTRY(zeDeviceSynchronize);
  ZESIM_ENTRY(zeDeviceGetVectorWidthPropertiesExt);
}

} // namespace zesim::api
