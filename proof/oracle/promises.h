#pragma once

#include "proof/oracle/world.h"
#include "proof/steps/outcome.h"

/// What zesim's adapter promises beyond its obligations: lazy questions, a result for every misuse and failure, no
/// trace of a failed call, and a way around links that lie.
namespace zesim::proof::promises {

/// A question to the driver has to be needed, and new.
void judgeQuestion(const World& world, const Operation& operation, const Question& question, bool isNew,
                   Violations& violations);

/// Before the world follows the operation. `failures` are the driver's during the step.
void judgeResult(const World& world, const Operation& operation, const Reply& reply,
                 const std::vector<DriverFailure>& failures, Violations& violations);

/// After a success, with no other thread at work. The world learns which lying links the adapter knows of.
void judgeKnowledgeOfLinks(World& world, const Operation& operation, const Reply& reply, Violations& violations);

/// Once the world has followed.
void judgeBlocks(const World& world, const Operation& operation, const Reply& reply, const Traffic& traffic,
                 size_t blocksBefore, Violations& violations);

} // namespace zesim::proof::promises
