#include "tests/oracle/generate.h"

#include "tests/oracle/proposer.h"

#include <algorithm>
#include <map>

namespace zesim::oracle {
namespace {

using proof::Dice;

constexpr size_t synchronousList = 4;
static_assert(lists[synchronousList].kind == List::Kind::Synchronous);

class Builder {
public:
  /// Takes the step if it can be judged and `allows` the first rule of each new mistake.
  template <class Allows>
  bool offer(const Step& step, Allows allows) {
    std::optional<Oracle> next = oracle_.after(step);
    if (!next)
      return false;
    const std::vector<Mistake>& known = oracle_.expectation().mistakes;
    for (const Mistake& mistake : next->expectation().mistakes)
      if (std::ranges::count(known, mistake.rules, &Mistake::rules) == 0 && !allows(mistake.rules[0]))
        return false;
    oracle_ = std::move(*next);
    program.push_back(step);
    return true;
  }

  bool hasMistake() const { return !oracle_.expectation().mistakes.empty(); }

  Program program;

private:
  Oracle oracle_;
};

/// A deadlock takes real time to be noticed, so programs have one only on purpose.
bool anyButDeadlock(std::string_view rule) {
  return rule != "deadlock";
}

void finish(Builder& builder, const std::vector<size_t>& usedBuffers, Dice& dice) {
  std::set<size_t> events;
  std::vector<size_t> streams; // the one that was used last comes first
  for (const Step& step : builder.program) {
    if (const auto* append = std::get_if<Append>(&step)) {
      const List& list = lists[append->list];
      const size_t stream = list.kind == List::Kind::Regular ? list.queue : append->list;
      std::erase(streams, stream);
      streams.insert(streams.begin(), stream);
      events.insert(append->command.waits.begin(), append->command.waits.end());
    }
  }
  if (dice.percent(50))
    std::ranges::reverse(streams);
  for (const size_t event : events)
    if (!dice.percent(30) ||
        !builder.offer(Append{synchronousList, {.kind = Command::Kind::Signal, .event = event}}, anyButDeadlock))
      builder.offer(HostSignal{event}, anyButDeadlock);
  for (const size_t stream : streams)
    if (!dice.percent(70) || !builder.offer(Await{Await::What::Fence, stream, false}, anyButDeadlock))
      builder.offer(Await{Await::What::List, stream, false}, anyButDeadlock);
  for (const size_t buffer : std::set(usedBuffers.begin(), usedBuffers.end())) {
    if (buffers[buffer].kind != Buffer::Kind::Reservation) {
      builder.offer(HostRead{{buffer, 0}, bufferSize}, anyButDeadlock);
      continue;
    }
    for (size_t page = 0; page < pageCount; ++page)
      for (const size_t offset : {page * pageSize, (page + 1) * pageSize - bufferSize})
        builder.offer(HostRead{{buffer, offset}, bufferSize}, anyButDeadlock);
  }
}

/// Each is the program without one step, or without one of a command's events.
std::vector<Program> smallerThan(const Program& program) {
  std::vector<Program> smaller;
  for (size_t index = program.size(); index-- > 0;) {
    Program& without = smaller.emplace_back(program);
    without.erase(without.begin() + static_cast<ptrdiff_t>(index));
    const auto* append = std::get_if<Append>(&program[index]);
    const auto changed = [&]() -> Command& { return std::get<Append>(smaller.emplace_back(program)[index]).command; };
    if (append && append->command.event)
      changed().event.reset();
    for (ptrdiff_t wait = 0; append && wait < std::ssize(append->command.waits); ++wait) {
      std::vector<size_t>& waits = changed().waits;
      waits.erase(waits.begin() + wait);
    }
  }
  return smaller;
}

/// Dropping one piece from a sound program gives the mistakes that are hardest to see.
Builder damaged(const Builder& sound, Dice& dice) {
  const std::vector<Program> variants = smallerThan(sound.program);
  for (int attempt = 0; attempt < 12 && !variants.empty(); ++attempt) {
    Builder builder;
    for (const Step& step : dice.pick(variants))
      builder.offer(step, anyButDeadlock);
    if (builder.hasMistake())
      return builder;
  }
  return sound;
}

/// With one more step that breaks the rule, if one is found. Each kind of step that can is as likely as another.
Builder endingInMistake(const Builder& sound, std::string_view rule, Proposer& proposer, Dice& dice) {
  std::map<size_t, Builder> byKind;
  for (int attempt = 0; attempt < 40; ++attempt) {
    const Step step = proposer.step();
    if (byKind.contains(step.index()))
      continue;
    Builder faulty = sound;
    faulty.offer(step, [&](std::string_view broken) { return broken == rule; });
    if (faulty.hasMistake())
      byKind.emplace(step.index(), std::move(faulty));
  }
  return byKind.empty() ? sound : dice.pick(byKind).second;
}

} // namespace

Program generate(uint64_t seed, uint64_t number) {
  Dice dice{rc::Random({seed, number, 0, 0})};
  Proposer proposer(dice);
  constexpr std::array<std::string_view, 8> plans{"",     "damage", "damage", "race",
                                                  "race", "in-use", "in-use", "use-after-free"};
  const std::string_view plan = dice.percent(3) ? "deadlock" : dice.pick(plans);
  const size_t length = dice.between<size_t>(3, dice.percent(50) ? 12 : 40);

  Builder builder;
  for (int attempts = dice.between(0, 8); attempts > 0; --attempts)
    builder.offer(proposer.addressStep(), anyButDeadlock);
  for (size_t attempt = 0; attempt < 8 * length && builder.program.size() < length; ++attempt)
    builder.offer(proposer.step(), [](std::string_view) { return false; });
  if (plan == "damage")
    builder = damaged(builder, dice);
  if (plan == "use-after-free" && dice.percent(50)) // while earlier work may still hold the memory
    builder.offer(Free{dice.pick(proposer.usedBuffers()), Free::Policy::Deferred}, anyButDeadlock);
  if (plan != "damage" && !plan.empty())
    builder = endingInMistake(builder, plan, proposer, dice);
  finish(builder, proposer.usedBuffers(), dice);
  return builder.program;
}

Program judgeablePart(const Program& program) {
  Builder builder;
  for (const Step& step : program)
    builder.offer(step, [](std::string_view) { return true; });
  return builder.program;
}

Program shrink(Program program, const std::function<bool(const Program&)>& fails) {
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (const Program& candidate : smallerThan(program)) {
      if (Program smaller = judgeablePart(candidate); fails(smaller)) {
        program = std::move(smaller);
        shrank = true;
        break;
      }
    }
  }
  return program;
}

} // namespace zesim::oracle
