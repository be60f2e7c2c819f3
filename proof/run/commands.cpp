#include "proof/run/commands.h"

#include "proof/run/kernels.h"

#include <algorithm>
#include <set>
#include <utility>

namespace zesim::proof {
namespace {

/// Such a command says nothing about order, and so waits for whatever is pending on its memory.
bool standsAlone(const Submission& on) {
  return on.queue.empty() && on.after.empty();
}

/// A queued copy that no later step can order itself after, unless through the device's own queue.
bool goesBetweenWriteAndRead(const Operation& command) {
  const auto* copy = as<Copy>(command);
  return copy && standsAlone(copy->on) && !copy->on.wait && copy->on.event.empty() && copy->rows == 1 &&
         !copy->on.graph;
}

} // namespace

void Commands::submit(const Operation& command, Allocation* from, Allocation* to, Noise& noise, Turn& turn) {
  const Submission& on = *submissionOf(command);
  const Context::Queue queue = context_.queue(on.device, on.queue);
  const Region source = sourceOf(command).region, target = targetOf(command).region;
  if (taken_ == ~Set{0})
    settle(*pending_.front().to, turn);
  makeWay(command, queue.handle, from, source, false, turn);
  makeWay(command, queue.handle, to, target, true, turn);

  // A source that no command is using gets fresh bytes, so that an earlier copy cannot pass for this one.
  if (from && !goesBetweenWriteAndRead(command) &&
      std::ranges::none_of(pending_, [&](const Pending& other) { return other.uses(from); }))
    from->refresh(source, noise);
  if (from)
    from->prepare(source, noise);
  if (to)
    to->prepare(target, noise);

  const Set self = to ? ~taken_ & (taken_ + 1) : 0, follows = predecessors(command, queue.handle);
  Pending* pending = to ? &pending_.emplace_back(Pending{self, command, queue.handle, from, to}) : nullptr;
  QueueOrder& order = queues_[queue.handle];
  taken_ |= self;
  order.all |= self;
  Handle event = nullptr;
  try {
    event = enqueueAndWait(command, queue.handle, pending, noise, turn);
  } catch (const CallFailed&) {
    // Parts of it may be queued.
    for (Allocation* end : {from, to})
      if (end)
        end->forget();
    throw;
  }

  order.all |= follows;
  if (queue.inOrder || as<Barrier>(command))
    order.heldBack |= follows | self;
  if (pending)
    pending->accepted = true;
  if (event)
    events_[on.event] = {event, self, follows | self};
  if (on.wait)
    complete_ |= follows | self;
  if (on.wait && to)
    settle(*to, turn);
}

Commands::Set Commands::predecessors(const Operation& command, Handle queue) {
  const Submission& on = *submissionOf(command);
  Set follows = as<Barrier>(command) && on.after.empty() ? queues_[queue].all : queues_[queue].heldBack;
  for (const std::string& event : on.after)
    follows |= events_.at(event).follows;
  return follows;
}

void Commands::makeWay(const Operation& command, Handle queue, Allocation* allocation, Region region, bool writes,
                       Turn& turn) {
  if (!allocation)
    return;
  const Set ordered = predecessors(command, queue) | complete_;
  const auto conflicts = [&](const Pending& other) {
    return (other.self & ordered) == 0 && (writes ? other.uses(allocation) : other.writes(allocation));
  };
  if (standsAlone(*submissionOf(command)) || !allocation->knows(region) || std::ranges::any_of(pending_, conflicts))
    settle(*allocation, turn);
}

/// Gives the event, if the step names one.
Commands::Handle Commands::enqueueAndWait(const Operation& command, Handle queue, Pending* pending, Noise& noise,
                                          Turn& turn) {
  const Submission& on = *submissionOf(command);
  std::vector<Handle> after(on.after.size());
  std::ranges::transform(on.after, after.begin(), [&](const std::string& name) { return events_.at(name).handle; });
  if (on.graph)
    pending->graph = context_.client().createGraph(context_.handle(), context_.rig().handleOf(on.device));
  // Only a plain copy can block. The others are waited for through an event.
  const bool blocking = on.wait && as<Copy>(command) && !on.graph, waitsForEvent = on.wait && !blocking;
  Handle event = nullptr;
  enqueue(command,
          {queue, blocking, after, waitsForEvent || !on.event.empty() ? &event : nullptr,
           on.graph ? pending->graph : nullptr},
          pending, noise, turn);
  Client& client = context_.client();
  try {
    if (waitsForEvent)
      client.wait(event);
  } catch (const CallFailed&) {
    client.releaseEvent(event);
    throw;
  }
  if (event && on.event.empty())
    client.releaseEvent(std::exchange(event, nullptr));
  return event;
}

void Commands::enqueue(const Operation& command, const Client::Enqueue& on, Pending* pending, Noise& noise,
                       Turn& turn) {
  Client& client = context_.client();
  if (goesBetweenWriteAndRead(command)) {
    enqueueBetweenWriteAndRead(on, *pending, noise, turn);
  } else if (const auto* launch = as<Launch>(command)) {
    enqueueLaunch(*launch, on, *pending, turn);
  } else if (const auto* copy = as<Copy>(command)) {
    uint8_t* expected = pending->to->expectChange(copy->target());
    for (uint64_t row = 0; row < copy->rows; ++row)
      std::copy_n(pending->from->expected() + row * copy->fromPitch, copy->size, expected + row * copy->toPitch);
    const auto measured = turn.window();
    client.copy(on, pending->to->address(), copy->target(), pending->from->address(), copy->source());
  } else if (const auto* fill = as<Fill>(command)) {
    const Bytes& pattern = pending->pattern = noise.make(fill->pattern);
    uint8_t* expected = pending->to->expectChange(fill->target());
    for (uint64_t row = 0; row < fill->rows; ++row)
      for (uint64_t at = 0; at < fill->size; at += pattern.size())
        std::ranges::copy(pattern, expected + row * fill->pitch + at);
    const auto measured = turn.window();
    client.fill(on, pending->to->address(), fill->target(), pattern);
  } else {
    const auto measured = turn.window();
    client.barrier(on);
  }
}

/// Writes the source and reads the target on the copy's own queue. Nothing but the queue's order keeps the three apart.
void Commands::enqueueBetweenWriteAndRead(const Client::Enqueue& on, Pending& pending, Noise& noise, Turn& turn) {
  Client& client = context_.client();
  const Region region = targetOf(pending.command).region;
  pending.written = noise.make(region.width);
  pending.readInOrder.resize(region.width);
  for (Allocation* end : {pending.from, pending.to})
    std::ranges::copy(pending.written, end->expectChange(region));
  client.copy(on, pending.from->address(), region, pending.written.data(), region);
  {
    const auto measured = turn.window();
    client.copy(on, pending.to->address(), region, pending.from->address(), region);
  }
  client.copy(on, pending.readInOrder.data(), region, pending.to->address(), region);
}

void Commands::enqueueLaunch(const Launch& step, const Client::Enqueue& on, Pending& pending, Turn& turn) {
  Client& client = context_.client();
  Handle kernel = kernelFor(step);
  std::vector<void*> arguments = {pending.from->address(), pending.to->address()};
  if (step.stored) {
    pending.pointers =
        static_cast<void**>(client.allocate(context_.handle(), MemoryKind::Host, nullptr, 2 * sizeof(void*)));
    std::ranges::copy(arguments, pending.pointers);
    arguments = {static_cast<void*>(pending.pointers)};
  }
  std::transform(pending.from->expected(), pending.from->expected() + step.size,
                 pending.to->expectChange(step.target()), [](uint8_t byte) { return static_cast<uint8_t>(byte + 1); });
  const auto measured = turn.window();
  client.launch(on, kernel, arguments, step.size);
}

Commands::Handle Commands::kernelFor(const Launch& step) {
  const Device device = context_.buildTargetOf(step.on.device);
  for (const Kernel& kernel : kernels_)
    if (kernel.device == device && kernel.stored == step.stored)
      return kernel.handle;
  Handle handle = context_.client().createKernel(context_.handle(), context_.rig().handleOf(device), launchedKernels,
                                                 step.stored ? "stored" : "direct");
  kernels_.push_back({device, step.stored, handle});
  return handle;
}

void Commands::settle(const Allocation& allocation, Turn& turn) {
  if (pending_.empty())
    return;
  std::set<const Allocation*> shared = {&allocation};
  Set group = 0;
  for (Set before = ~group; group != before;) {
    before = group;
    for (const Pending& pending : pending_) {
      if (shared.contains(pending.to) || (pending.from && shared.contains(pending.from))) {
        group |= pending.self;
        shared.insert({pending.from, pending.to});
      }
    }
  }
  // The latest first: if it fails to wait for the others, it then runs ahead of them.
  for (auto pending = pending_.rbegin(); pending != pending_.rend(); ++pending)
    if ((pending->self & group & ~complete_) != 0)
      waitFor(*pending);
  retire(group, turn);
}

void Commands::settleAll(Turn& turn, bool onlyLaunches) {
  std::vector<const Allocation*> targets;
  for (const Pending& pending : pending_)
    if (!onlyLaunches || as<Launch>(pending.command))
      targets.push_back(pending.to);
  for (const Allocation* target : targets)
    turn.attempt([&] { settle(*target, turn); });
}

void Commands::waitFor(const Pending& pending) {
  const auto event = std::ranges::find(events_, pending.self, [](const auto& entry) { return entry.second.command; });
  if (event != events_.end()) {
    context_.client().wait(event->second.handle);
    complete_ |= event->second.follows;
  } else {
    context_.client().finish(pending.queue);
    complete_ |= queues_[pending.queue].all;
  }
}

/// Checks the bytes of commands that are complete, and frees their bits.
void Commands::retire(Set commands, Turn& turn) {
  std::list<Pending> done;
  for (auto pending = pending_.begin(); pending != pending_.end();) {
    const auto current = pending++;
    if ((current->self & commands) != 0)
      done.splice(done.begin(), pending_, current);
  }
  taken_ &= ~commands;
  complete_ &= ~commands;
  for (auto& [queue, order] : queues_)
    order = {order.all & ~commands, order.heldBack & ~commands};
  for (auto& [name, event] : events_)
    event = {event.handle, event.command & ~commands, event.follows & ~commands};

  const auto complain = [&](const Pending& last, const std::optional<uint64_t>& offset) {
    if (!offset)
      return;
    Damage& damage = turn.reply.damage.emplace_back(Damage{last.command, *offset});
    for (const Pending& other : done)
      damage.upstream.push_back(other.command);
  };
  for (const Pending& pending : done) {
    if (pending.accepted)
      complain(pending, firstDifference(pending.readInOrder, pending.written.data()));
    for (Allocation* end : {pending.to, pending.from})
      if (end && pending.writes(end))
        turn.attempt([&] { complain(pending, end->verify()); });
    if (pending.graph)
      turn.attempt([&] { context_.client().releaseGraph(pending.graph); });
    if (pending.pointers)
      turn.attempt([&] { context_.client().free(context_.handle(), static_cast<void*>(pending.pointers)); });
  }
}

bool Commands::releaseEvent(const std::string& name) {
  const auto event = events_.extract(name);
  if (event)
    context_.client().releaseEvent(event.mapped().handle);
  return !event.empty();
}

void Commands::release(Turn& turn) {
  for (Pending& pending : pending_)
    if (pending.graph)
      turn.attempt([&] { context_.client().releaseGraph(std::exchange(pending.graph, nullptr)); });
  while (!events_.empty())
    turn.attempt([&] { releaseEvent(events_.begin()->first); });
  for (const Kernel& kernel : std::exchange(kernels_, {}))
    turn.attempt([&] { context_.client().releaseKernel(kernel.handle); });
}

} // namespace zesim::proof
