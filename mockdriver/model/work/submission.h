#pragma once

#include "mockdriver/model/work/event.h"

/// Submitting recorded commands, and what is checked each time. Their `owner` is a regular list or a graph.
namespace zesim::model {

void refuseIfLost(const Stream& stream);
/// Refuses unless the stream is of the context, card and queue group that the commands were recorded for.
void checkTarget(Core& core, const ContextObject& owner, const Device& device, uint32_t ordinal, const Stream& target);
/// Refuses a command whose memory or objects have gone or changed since it was appended. A counter outlives its event.
void checkStillValid(Core& core, const Object& owner, const Device& device, const RecordedCommand& command);
/// Refuses if this object of the command's has been destroyed.
void requireLive(Core& core, const Object& owner, const RecordedCommand& command, const Object& object);
/// Submission gives backing to memory that has only been promised. Refuses if that does not fit.
void backOperands(const RecordedCommand& command);

/// Submits a list's command. If that signals a shared event, other processes learn of it through a further command.
void submitAndPublish(Scheduler& scheduler, Stream& stream, RecordedCommand&& command,
                      const std::shared_ptr<Object>& list = nullptr);

} // namespace zesim::model
