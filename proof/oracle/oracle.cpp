#include "proof/oracle/oracle.h"

#include "proof/oracle/promises.h"

#include <algorithm>

namespace zesim::proof {
namespace {

/// A broken obligation often breaks a promise too, and a fault in threads shows in many of them.
void dropRepeats(Violations& violations, const Blame& step) {
  Violations distinct;
  for (Violation& violation : violations)
    if (std::ranges::none_of(distinct, [&](const Violation& other) { return isSameFault(other, violation, step); }))
      distinct.push_back(std::move(violation));
  violations = std::move(distinct);
}

} // namespace

Oracle::Oracle(const topology::Topology& machine, const Start& start, const Profile& profile, Coverage& coverage)
    : promises_(profile.promises), world_(machine, start), coverage_(coverage) {}

Violations Oracle::judge(const Operation& operation, const Blame& blame, const Reply& reply, const Traffic& traffic) {
  Violations violations;
  world_.lasting = blame.conditions.from(Condition::DriverFailure);
  coverage_.count(world_, operation, blame.conditions, reply, traffic);
  obligations_.judgeQuestions(world_, operation, traffic, violations);
  for (const Question& question : traffic.questions) {
    const bool isNew = world_.links.hear(question);
    if (promises_)
      promises::judgeQuestion(world_, operation, question, isNew, violations);
  }

  // Threads share no memory, so to judge one after the other is to judge them in any order.
  for (const auto& [inner, innerReply] : reply.ofThreads)
    follow(inner, innerReply, traffic, true, violations);
  for (Violation& violation : violations)
    violation.blame = blame;
  follow(operation, reply, traffic, false, violations);

  if (const auto* release = as<ReleaseContext>(operation); release && reply.failure && !promises_)
    obligations_.abandon(release->name);
  obligations_.judgeBlocks(world_, blame, traffic, promises_, violations);
  if (promises_)
    promises::judgeBlocks(world_, operation, reply, traffic, blocks_, violations);
  blocks_ = traffic.blocks.size() + traffic.blocksLeftOut;
  dropRepeats(violations, blame);
  return violations;
}

void Oracle::follow(const Operation& operation, const Reply& reply, const Traffic& traffic, bool amongThreads,
                    Violations& violations) {
  if (promises_)
    promises::judgeResult(world_, operation, reply, traffic.failures, violations);
  world_.attempt(operation);
  Obligations::judgeReply(world_, operation, reply, traffic.failures, violations);
  if (promises_ && !reply.failure && !amongThreads)
    promises::judgeKnowledgeOfLinks(world_, operation, reply, violations);
  // What a thread cannot free goes with the context, and loses its name.
  if (!reply.failure || as<ReleaseContext>(operation) || (amongThreads && as<Free>(operation)))
    world_.apply(operation);
}

void Oracle::abandon(const std::string& context) {
  obligations_.abandon(context);
  world_.apply(ReleaseContext{context});
}

} // namespace zesim::proof
