#pragma once

#include "mockdriver/model/schedule/command.h"

namespace zesim::model {

class CommandList;
struct Events;

/// What lists and events know of a graph that is being recorded. Its code is in graph.cpp, which not every build has.
class Capture {
public:
  /// For an append to one of its lists, or with one of its events, before the events are bound. Draws in a list that
  /// waits for one of them. Refuses what a capture forbids.
  virtual void admit(CommandList& list, const Events& events) = 0;
  /// Takes a command of one of its lists, in place of the list's stream.
  virtual void record(const CommandList& list, RecordedCommand&& command) = 0;
  /// Refuses the current call, which cannot be made on one of its lists or events.
  [[noreturn]] virtual void refuseCall(const Object& listOrEvent) const = 0;

protected:
  ~Capture() = default;
};

} // namespace zesim::model
