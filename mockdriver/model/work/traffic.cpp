#include "mockdriver/model/work/traffic.h"

namespace zesim::model {
namespace {

uint64_t bytesOf(const Access& access) {
  if (!access.pieces)
    return access.bounds.size();
  uint64_t bytes = 0;
  for (const Range& piece : piecesIn(access.bounds, access.pieces))
    bytes += piece.within(access.bounds).size();
  return bytes;
}

/// Spreads the bytes evenly over the ports that join two cards.
void countSent(const SysmanDevice& sender, const Card& receiver, uint64_t bytes) {
  const auto joins = [&](const FabricPort* port) {
    return &port->remote->card == &receiver && port->enabled && port->remote->enabled;
  };
  auto left = static_cast<uint64_t>(std::ranges::count_if(sender.ports, joins));
  for (FabricPort* port : sender.ports) {
    if (joins(port)) {
      const uint64_t share = bytes / left--;
      port->bytesSent += share;
      bytes -= share;
    }
  }
}

} // namespace

void countTraffic(SysmanDriver& sysman, const Command& command) {
  if (command.recorded.operation->isKernel) // which bytes it touched is known only under some checks
    return;
  const Card& accessor = command.stream->device.card;
  for (const Access& access : command.accesses) {
    if (!access.view || !access.view->device || !access.view->owner())
      continue;
    const Card& owner = *access.view->owner();
    const SysmanDevice& holder = *sysman.devices[owner.index];
    // A mask may leave the owner of opened memory with no device here.
    const node::Place place =
        &access.view->device->card == &owner ? access.view->device->place() : placeOf(*access.bytes.storage->file);
    const uint64_t bytes = bytesOf(access);
    for (uint32_t tile = 0; tile < holder.memory.size(); ++tile)
      if (MemoryModule& module = *holder.memory[tile]; place.has(tile))
        (writes(access.mode) ? module.bytesWritten : module.bytesRead) += place.shareOf(bytes, tile);
    if (writes(access.mode))
      countSent(*sysman.devices[accessor.index], owner, bytes);
    else
      countSent(holder, accessor, bytes);
  }
}

} // namespace zesim::model
