#include "proof/run/workload.h"

#include <algorithm>

namespace zesim::proof {

void Workload::perform(const Operation& operation, Turn& turn) {
  if (const auto* allocation = as<Allocate>(operation)) {
    allocate(*allocation, turn);
  } else if (const auto* buffer = as<CreateBuffer>(operation)) {
    const auto measured = turn.window();
    buffers_.try_emplace(buffer->name, context_, *buffer);
  } else if (const auto* use = as<BufferUse>(operation)) {
    buffers_.at(use->name).use(operation, noise_, turn);
  } else if (const auto* freed = as<Free>(operation)) {
    free(freed->name, turn);
  } else {
    commands_.submit(operation, find(sourceOf(operation).name), find(targetOf(operation).name), noise_, turn);
  }
}

Allocation* Workload::find(std::string_view name) {
  const auto found = allocations_.find(name);
  return found == allocations_.end() ? nullptr : &found->second;
}

void Workload::allocate(const Allocate& step, Turn& turn) {
  const auto measured = turn.window();
  const auto& [name, allocation] = *allocations_.try_emplace(step.name, context_, step).first;
  // Only the last one that begins before this one ends can overlap it.
  if (const auto next = names_.lower_bound(allocation.address() + step.size); next != names_.begin()) {
    const auto& [address, other] = *std::prev(next);
    if (allocation.address() < address + find(*other)->size())
      throw Violation{Invariant::Bytes, "overlap", step.name + " overlaps " + *other};
  }
  names_.emplace(allocation.address(), &name);
}

void Workload::free(const std::string& name, Turn& turn) {
  Allocation* allocation = find(name);
  if (allocation)
    commands_.settle(*allocation, turn);
  const auto measured = turn.window();
  if (allocation) {
    allocation->free();
    names_.erase(allocation->address());
    allocations_.erase(name);
  } else if (!commands_.releaseEvent(name)) {
    buffers_.at(name).release();
    buffers_.erase(name);
  }
}

void Workload::release(Turn& turn) {
  // Whatever cannot be freed goes with the context.
  for (auto& entry : allocations_)
    turn.attempt([&] { entry.second.free(); });
  for (auto& entry : buffers_)
    turn.attempt([&] { entry.second.release(); });
  commands_.release(turn);
}

} // namespace zesim::proof
