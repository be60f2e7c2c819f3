#include "adapter/core/peer_table.h"

#include "adapter/core/device.h"
#include "adapter/core/error.h"

namespace zesim::adapter {
namespace {

/// False where the driver has no peer support, which is an answer. Any other failure is thrown, and so not cached.
bool answered(ze_result_t result, const char* function) {
  if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
    return false;
  check(result, function);
  return true;
}

/// The one place where roles become positions: both peer functions take the accessor first.
template <class Answer>
ze_result_t ask(ze_result_t (*function)(ze_device_handle_t, ze_device_handle_t, Answer*), Link link, Answer& answer) {
  return function(link.accessor.handle(), link.owner.handle(), &answer);
}

} // namespace

PeerTable::Capabilities PeerTable::capabilities(Link link) {
  if (&link.accessor.root() == &link.owner.root())
    return {.access = true, .atomics = true};
  if (&link.accessor.platform() != &link.owner.platform())
    return {};

  const std::lock_guard lock(mutex_);
  Entry& known = entry(link);
  if (!known.canAccess.has_value())
    known.canAccess = askCanAccess(link);
  if (!*known.canAccess || known.condemned)
    return {};
  // Some driver releases let the two functions disagree, so a link needs a yes from both.
  if (!known.flags.has_value())
    known.flags = askFlags(link);
  const bool access = (*known.flags & ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS) != 0;
  const bool atomics = (*known.flags & ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS) != 0;
  return {.access = access, .atomics = access && atomics};
}

PeerTable::Entry& PeerTable::entry(Link link) {
  return entries_[{&link.accessor, &link.owner}];
}

bool PeerTable::askCanAccess(Link link) const {
  ze_bool_t answer = 0;
  return answered(ask(ze_.zeDeviceCanAccessPeer, link, answer), "zeDeviceCanAccessPeer") && answer != 0;
}

ze_device_p2p_property_flags_t PeerTable::askFlags(Link link) const {
  // Intel's driver leaves the flags unwritten where there is no access.
  ze_device_p2p_properties_t answer{.stype = ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, .flags = 0};
  return answered(ask(ze_.zeDeviceGetP2PProperties, link, answer), "zeDeviceGetP2PProperties") ? answer.flags : 0;
}

void PeerTable::markProven(Link link) {
  const std::lock_guard lock(mutex_);
  entry(link).proven = true;
}

bool PeerTable::isProven(Link link) {
  const std::lock_guard lock(mutex_);
  return entry(link).proven;
}

bool PeerTable::condemn(Link link) {
  const std::lock_guard lock(mutex_);
  return !std::exchange(entry(link).condemned, true);
}

} // namespace zesim::adapter
