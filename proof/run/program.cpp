#include "proof/run/program.h"

#include <algorithm>
#include <cstring>

namespace zesim::proof {
namespace {

/// Bytes after the end of a copy that it must leave alone, where the destination has room for them.
constexpr uint64_t guardBytes = 16;

uintptr_t number(const void* address) {
  return reinterpret_cast<uintptr_t>(address);
}

} // namespace

bool Program::skips(const Operation& operation) {
  const auto exists = [&](std::string_view name) {
    return contexts_.contains(name) || allocations_.contains(name) || buffers_.contains(name);
  };
  const auto usable = [&](std::string_view name) { return exists(name) && !neverMade_.contains(name); };
  const std::string made(nameMadeBy(operation));
  const bool skipped = !std::ranges::all_of(namesUsedBy(operation), usable) || exists(made);
  if (skipped)
    neverMade_.insert(made);
  else
    neverMade_.erase(made);
  return skipped;
}

void Program::perform(const Step& step, Outcome& outcome) {
  step_ = &step;
  outcome_ = &outcome;
  try {
    std::visit([&](const auto& operation) { run(operation); }, step.operation);
  } catch (const CallFailed& failure) {
    outcome.result = failure.result;
  }
}

void Program::locateAllocations(std::vector<Block>& blocks) const {
  for (Block& block : blocks)
    for (const auto& [name, allocation] : allocations_)
      if (number(block.base) <= number(allocation.address) &&
          number(allocation.address) + allocation.size <= number(block.base) + block.size)
        block.allocations.push_back(name);
}

std::vector<std::string> Program::contextNames() const {
  std::vector<std::string> names;
  names.reserve(contexts_.size());
  for (const auto& entry : contexts_)
    names.push_back(entry.first);
  return names;
}

void Program::run(const CreateContext& step) {
  std::vector<Handle> devices(step.devices.size());
  std::ranges::transform(step.devices, devices.begin(), [&](const Device& device) { return rig_.handleOf(device); });
  rig_.tap().nameContexts(step.name);
  const auto measured = window();
  contexts_.emplace(step.name, Context{client().createContext(devices)});
}

void Program::run(const ReleaseContext& step) {
  const auto inContext = [&](const auto& entry) { return entry.second.context == step.name; };
  // The first failure is the step's result. Whatever could not be freed goes with the context.
  const auto attempt = [&](const auto& call) {
    try {
      call();
    } catch (const CallFailed& failure) {
      if (outcome_->result == Result::Success)
        outcome_->result = failure.result;
    }
  };
  for (const auto& entry : allocations_)
    if (inContext(entry))
      attempt([&] { checkCopiesTouching(entry.first); });

  const auto measured = window();
  const Context& context = contexts_.at(step.name);
  for (const auto& entry : allocations_)
    if (inContext(entry))
      attempt([&] { client().free(context.handle, entry.second.address); });
  for (const auto& entry : buffers_)
    if (inContext(entry))
      attempt([&] { client().releaseBuffer(entry.second.handle); });
  for (const auto& entry : context.queues)
    attempt([&] { client().releaseQueue(entry.second); });
  attempt([&] { client().releaseContext(context.handle); });

  std::erase_if(allocations_, inContext);
  std::erase_if(buffers_, inContext);
  std::erase_if(unchecked_, [&](const UncheckedCopy& unchecked) { return !allocations_.contains(unchecked.copy.to); });
  contexts_.erase(step.name);
}

void Program::run(const Allocate& step) {
  const auto measured = window();
  void* address = client().allocate(contexts_.at(step.context).handle, rig_.handleOf(step.device), step.size);
  const auto overlapped = std::ranges::find_if(allocations_, [&](const auto& entry) {
    const uintptr_t other = number(entry.second.address);
    return number(address) < other + entry.second.size && other < number(address) + step.size;
  });
  if (overlapped != allocations_.end())
    throw Violation{Invariant::Bytes, step.name + " overlaps " + overlapped->first};
  allocations_.emplace(step.name, Allocation{step.context, step.device, static_cast<uint8_t*>(address), step.size});
}

void Program::run(const CreateBuffer& step) {
  const auto measured = window();
  Handle handle = client().createBuffer(contexts_.at(step.context).handle, step.size);
  buffers_.emplace(step.name, Buffer{step.context, handle, freshBytes(step.size)});
}

void Program::run(const Free& step) {
  checkCopiesTouching(step.name);
  const auto measured = window();
  if (const auto allocation = allocations_.find(step.name); allocation != allocations_.end()) {
    client().free(contexts_.at(allocation->second.context).handle, allocation->second.address);
    allocations_.erase(allocation);
  } else {
    client().releaseBuffer(buffers_.at(step.name).handle);
    buffers_.erase(step.name);
  }
}

void Program::run(const Enable& step) {
  const auto measured = window();
  client().enable(Accessor(rig_.handleOf(step.accessor)), Owner(rig_.handleOf(step.owner)));
}

void Program::run(const Disable& step) {
  const auto measured = window();
  client().disable(Accessor(rig_.handleOf(step.accessor)), Owner(rig_.handleOf(step.owner)));
}

void Program::run(const Query& step) {
  const auto measured = window();
  const auto answer = client().query(Accessor(rig_.handleOf(step.accessor)), Owner(rig_.handleOf(step.owner)));
  outcome_->access = answer.access;
  outcome_->atomics = answer.atomics;
}

void Program::run(const Copy& step) {
  checkCopiesTouching(step.from);
  checkCopiesTouching(step.to);
  const Allocation &from = allocations_.at(step.from), &to = allocations_.at(step.to);
  Handle copier = queue(to.context, step.device);

  UncheckedCopy& unchecked =
      unchecked_.emplace_back(UncheckedCopy{step, freshBytes(std::min(step.size + guardBytes, to.size))});
  if (const uint64_t guard = unchecked.expected.size() - step.size; guard > 0)
    client().copy(queue(to.context, to.owner), to.address + step.size, &unchecked.expected[step.size], guard, true);
  if (step.wait) {
    // Each end is written and read on its own device, so that only the copy itself can cross a link.
    client().copy(queue(from.context, from.owner), from.address, unchecked.expected.data(), step.size, true);
    const auto measured = window();
    client().copy(copier, to.address, from.address, step.size, true);
  } else {
    enqueueBetweenWriteAndRead(copier, unchecked);
  }
  unchecked.submitted = true;
  if (step.wait)
    checkCopiesTouching(step.to);
}

/// Nothing but the queue's order keeps the three apart.
void Program::enqueueBetweenWriteAndRead(Handle copier, UncheckedCopy& unchecked) {
  const Copy& step = unchecked.copy;
  uint8_t* from = allocations_.at(step.from).address;
  uint8_t* to = allocations_.at(step.to).address;
  unchecked.readInOrder = unchecked.expected;
  std::fill_n(unchecked.readInOrder.begin(), step.size, 0);
  client().copy(copier, from, unchecked.expected.data(), step.size, false);
  {
    const auto measured = window();
    client().copy(copier, to, from, step.size, false);
  }
  client().copy(copier, unchecked.readInOrder.data(), to, step.size, false);
}

void Program::checkCopiesTouching(const std::string& allocation) {
  // An allocation is an end of one unchecked copy at most: the next one checks this one first.
  const auto found = std::ranges::find_if(unchecked_, [&](const UncheckedCopy& unchecked) {
    return unchecked.copy.from == allocation || unchecked.copy.to == allocation;
  });
  if (found == unchecked_.end())
    return;
  const Allocation& to = allocations_.at(found->copy.to);
  if (!found->copy.wait)
    client().finish(queue(to.context, found->copy.device));
  const UncheckedCopy unchecked = std::move(*found);
  unchecked_.erase(found);
  if (!unchecked.submitted)
    return;

  if (!unchecked.copy.wait)
    compare(unchecked.copy, unchecked.expected, unchecked.readInOrder);
  Bytes actual(unchecked.expected.size());
  client().copy(queue(to.context, to.owner), actual.data(), to.address, actual.size(), true);
  compare(unchecked.copy, unchecked.expected, actual);
}

void Program::run(const Move& step) {
  Buffer& buffer = buffers_.at(step.name);
  Handle mover = queue(buffer.context, step.device);
  // If the write fails, the next move writes the same place, so it does not matter whether this one arrived.
  const uint64_t offset = buffer.moves % buffer.contents.size();
  ++buffer.contents[offset];
  const std::span<const uint8_t> contents(buffer.contents);
  {
    const auto measured = window();
    client().writeBuffer(mover, buffer.handle, offset, buffer.moves == 0 ? contents : contents.subspan(offset, 1));
  }
  ++buffer.moves;

  Bytes actual(contents.size());
  client().readBuffer(mover, buffer.handle, actual);
  compare(step, buffer.contents, actual);
  buffer.contents = std::move(actual);
}

Program::Handle Program::queue(const std::string& context, const Device& device) {
  Context& owner = contexts_.at(context);
  const auto found = std::ranges::find(owner.queues, device, &std::pair<Device, Handle>::first);
  if (found != owner.queues.end())
    return found->second;
  return owner.queues.emplace_back(device, client().createQueue(owner.handle, rig_.handleOf(device))).second;
}

/// No word repeats, so bytes that are stale or shifted do not pass for the right ones.
Program::Bytes Program::freshBytes(uint64_t size) {
  constexpr uint64_t oddStride = 0x9e3779b97f4a7c15;
  Bytes bytes(size + sizeof(noise_));
  uint64_t word = noise_;
  uint8_t* const data = bytes.data();
  for (uint64_t at = 0; at < size; at += sizeof(word)) {
    word += oddStride;
    std::memcpy(data + at, &word, sizeof(word));
  }
  noise_ = word;
  bytes.resize(size);
  return bytes;
}

void Program::compare(const Operation& operation, const Bytes& expected, const Bytes& actual) {
  if (expected != actual) {
    const auto wrong = std::ranges::mismatch(expected, actual).in1;
    outcome_->damage.push_back({operation, static_cast<uint64_t>(wrong - expected.begin())});
  }
}

} // namespace zesim::proof
