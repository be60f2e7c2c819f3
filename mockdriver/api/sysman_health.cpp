// Sysman's view of a card that has failed, its reset, and the error counters.

#include "mockdriver/api/sysman.h"
#include "mockdriver/model/work/card_reset.h"

namespace zesim::api {
namespace {

using model::ErrorSet;

void zesDeviceGetState(Machine& machine, zes_device_handle_t device, zes_device_state_t* state) {
  const bool lost = managedDevice(machine, device).card.isLost();
  answer(required(machine, state, "pState"),
         {.reset = lost ? zes_reset_reason_flags_t{ZES_RESET_REASON_FLAG_WEDGED} : 0,
          .repaired = ZES_REPAIR_STATUS_UNSUPPORTED});
}

/// A tile's handle resets its whole card.
ze_result_t zesDeviceReset(Machine& machine, zes_device_handle_t device, ze_bool_t force) {
  const topology::CardIndex card = managedDevice(machine, device).card.index;
  return model::resetCard(machine.scheduler, machine.sysman().devices[card]->whole, force != 0);
}

ze_result_t zesDeviceResetExt(Machine& machine, zes_device_handle_t device, zes_reset_properties_t* properties) {
  uint32_t type = 0; // read as a number, because it may be no enumerator
  std::memcpy(&type, &required(machine, properties, "pProperties").resetType, sizeof type);
  requireAtMost(machine, type, ZES_RESET_TYPE_FLR, "resetType");
  return zesDeviceReset(machine, device, properties->force);
}

void zesDeviceEnumRasErrorSets(Machine& machine, zes_device_handle_t device, uint32_t* count, zes_ras_handle_t* sets) {
  enumerateComponents(machine, device, &model::SysmanDevice::errorSets, count, sets);
}

void zesRasGetProperties(Machine& machine, zes_ras_handle_t handle, zes_ras_properties_t* properties) {
  const ErrorSet& set = machine.get<ErrorSet>(handle);
  answer(required(machine, properties, "pProperties"),
         {.type = set.correctable ? ZES_RAS_ERROR_TYPE_CORRECTABLE : ZES_RAS_ERROR_TYPE_UNCORRECTABLE,
          .onSubdevice = set.card.properties->tiles > 1,
          .subdeviceId = set.tile});
}

void zesRasGetState(Machine& machine, zes_ras_handle_t handle, ze_bool_t clear, zes_ras_state_t* state) {
  ErrorSet& set = machine.get<ErrorSet>(handle);
  answer(required(machine, state, "pState"), {});
  const uint32_t resets = set.correctable ? 0 : machine.ledger.resets(set.card.index);
  state->category[ZES_RAS_ERROR_CAT_RESET] = resets - set.resetsCleared;
  if (clear)
    set.resetsCleared = resets;
}

} // namespace

void addSysmanHealthEntries(EntryTable& table) {
  ZESIM_ENTRY(zesDeviceGetState);
  ZESIM_ENTRY(zesDeviceReset);
  ZESIM_ENTRY(zesDeviceResetExt);
  ZESIM_ENTRY(zesDeviceEnumRasErrorSets);
  ZESIM_ENTRY(zesRasGetProperties);
  ZESIM_ENTRY(zesRasGetState);
}

} // namespace zesim::api
