#include "proof/run/program.h"

#include <algorithm>
#include <future>
#include <latch>

namespace zesim::proof {

Reply Program::perform(const std::string& context, const Operation& operation,
                       const std::optional<topology::CallFault>& fault) {
  Turn turn{&rig_.tap(), fault};
  rig_.tap().actIn(context);
  const auto live = contexts_.find(context);
  turn.attempt([&] { dispatch(live == contexts_.end() ? nullptr : live->second.get(), operation, turn); });
  return std::move(turn.reply);
}

void Program::dispatch(Live* live, const Operation& operation, Turn& turn) {
  if (as<Disable>(operation))
    for (const auto& entry : contexts_)
      entry.second->main.commands().settleAll(turn, adapterWaits_);

  if (as<PeerPair>(operation)) {
    performPeerStep(operation, turn);
  } else if (const auto* created = as<CreateContext>(operation)) {
    const auto measured = turn.window();
    contexts_.emplace(created->name, std::make_unique<Live>(rig_, *created));
  } else if (const auto* released = as<ReleaseContext>(operation)) {
    release(released->name, turn);
  } else if (const auto* queue = as<CreateQueue>(operation)) {
    const auto measured = turn.window();
    live->context.create(*queue);
  } else if (const auto* threads = as<Threads>(operation)) {
    runThreads(live, *threads, turn);
  } else if (!as<Start>(operation)) {
    live->main.perform(operation, turn);
  }
}

void Program::performPeerStep(const Operation& operation, Turn& turn) {
  const Accessor accessor(rig_.handleOf(as<PeerPair>(operation)->accessor));
  const Owner owner(rig_.handleOf(as<PeerPair>(operation)->owner));
  const auto measured = turn.window();
  if (as<Query>(operation))
    turn.reply.answer = rig_.client().query(accessor, owner);
  else if (as<Enable>(operation))
    rig_.client().enable(accessor, owner);
  else
    rig_.client().disable(accessor, owner);
}

void Program::release(const std::string& name, Turn& turn) {
  contexts_.at(name)->main.commands().settleAll(turn);
  if (turn.reply.failure && !adapterWaits_) {
    abandon(name);
    return;
  }
  const std::unique_ptr<Live> live = std::move(contexts_.extract(name).mapped());
  const auto measured = turn.window();
  live->main.release(turn);
  live->context.release(turn);
}

void Program::runThreads(Live* live, const Threads& step, Turn& turn) {
  std::vector<Reply> replies(step.count);
  std::vector<Workload*> workloads(step.count);
  for (Workload*& workload : workloads)
    workload = live ? &live->ofThreads.emplace_back(live->context, live->ofThreads.size() + 1) : nullptr;

  const auto measured = turn.window();
  std::latch ready(static_cast<std::ptrdiff_t>(step.count));
  std::vector<std::future<void>> threads(step.count);
  for (size_t index = 0; index < step.count; ++index)
    threads[index] = std::async(std::launch::async, [&, index] {
      ready.arrive_and_wait();
      runThread(workloads[index], step, replies[index]);
    });
  for (size_t index = 0; index < step.count; ++index) {
    threads[index].get();
    std::ranges::move(replies[index].ofThreads, std::back_inserter(turn.reply.ofThreads));
  }
}

/// A thread ends at its first failure, once it has freed what it made.
void Program::runThread(Workload* workload, const Threads& step, Reply& reply) {
  bool failed = false;
  std::vector<std::string> made;
  const auto perform = [&](const Operation& operation) {
    Turn turn;
    turn.attempt([&] { as<Query>(operation) ? performPeerStep(operation, turn) : workload->perform(operation, turn); });
    if (const auto* freed = as<Free>(operation))
      std::erase(made, freed->name);
    else if (!turn.reply.failure && !nameMadeBy(operation).empty())
      made.emplace_back(nameMadeBy(operation));
    failed = failed || turn.reply.failure;
    reply.ofThreads.push_back({operation, std::move(turn.reply)});
  };
  for (uint64_t round = 0; round < step.repeat && !failed; ++round) {
    for (auto inner = step.steps.begin(); inner != step.steps.end() && !failed; ++inner)
      perform(inner->operation);
    while (!made.empty())
      perform(Free{made.back()});
    progress_();
  }
  if (workload) {
    Turn turn;
    workload->commands().release(turn);
    if (turn.reply.failure)
      reply.ofThreads.push_back({Threads{}, std::move(turn.reply)});
  }
}

bool Program::canPerform(const std::string& context, const Operation& operation) {
  if (targetOf(operation).region.rows == 1)
    return true;
  Client::Handle handle = contexts_.at(context)->context.handle();
  return as<Copy>(operation) ? rig_.client().copiesRows(handle) : rig_.client().fillsRows(handle);
}

void Program::abandon(const std::string& context) {
  if (auto live = contexts_.extract(context))
    abandoned_.push_back(std::move(live.mapped()));
}

const Allocation* Program::allocation(const std::string& context, std::string_view name) const {
  const auto live = contexts_.find(context);
  return live == contexts_.end() ? nullptr : live->second->main.find(name);
}

std::vector<std::string> Program::contextNames() const {
  std::vector<std::string> names;
  names.reserve(contexts_.size());
  for (const auto& entry : contexts_)
    names.push_back(entry.first);
  return names;
}

} // namespace zesim::proof
