#include "proof/run/context.h"

#include <algorithm>

namespace zesim::proof {

Context::Context(Rig& rig, const CreateContext& step) : rig_(rig), devices_(step.devices) {
  std::vector<Handle> devices(step.devices.size());
  std::ranges::transform(step.devices, devices.begin(), [&](const Device& device) { return rig.handleOf(device); });
  handle_ = client().createContext(devices);
}

Device Context::buildTargetOf(const Device& device) const {
  return std::ranges::count(devices_, Device{device.card}) > 0 ? Device{device.card} : device;
}

void Context::create(const CreateQueue& step) {
  queues_.push_back(
      {step.name, step.device, step.inOrder, client().createQueue(handle_, rig_.handleOf(step.device), step.inOrder)});
}

Context::Queue Context::queue(const Device& device, const std::string& name) {
  const std::lock_guard lock(mutex_);
  for (const Queue& queue : queues_)
    if (queue.name == name && queue.device == device)
      return queue;
  create({.device = device});
  return queues_.back();
}

void Context::release(Turn& turn) {
  for (const Queue& queue : queues_)
    turn.attempt([&] { client().releaseQueue(queue.handle); });
  turn.attempt([&] { client().releaseContext(handle_); });
}

} // namespace zesim::proof
