#pragma once

#include "mockdriver/model/work/event.h"

/// What is checked each time recorded commands are submitted, from a regular list or a graph. That is their `owner`.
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

} // namespace zesim::model
