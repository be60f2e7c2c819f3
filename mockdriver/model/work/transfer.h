#pragma once

#include "mockdriver/base/thread_local.h"
#include "mockdriver/model/work/command_list.h"

/// The operations that move bytes. Each checks its operands for the list, and gives null if there is nothing to move.
namespace zesim::model {

/// The command whose bytes this thread is moving. A fault meanwhile means that the program has protected an
/// allocation's pages: to look before each transfer would cost more than a small one does.
ZESIM_THREAD_LOCAL inline const Command* runningTransfer = nullptr;

/// One side of a copy: where its first byte is, and the distance in bytes between rows and between slices.
struct Layout {
  const void* first = nullptr;
  uint64_t rowPitch = 0, slicePitch = 0;
};

struct Extent {
  uint64_t width = 0, height = 1, depth = 1;
  bool operator==(const Extent&) const = default;
};

/// The source is looked up in `sourceContext`, which is the list's own except for a copy between contexts.
std::shared_ptr<Operation> makeCopy(const CommandList& list, Layout destination, Layout source, Extent extent,
                                    const Context& sourceContext);

std::shared_ptr<Operation> makeFill(const CommandList& list, void* destination, uint64_t size,
                                    std::span<const std::byte> pattern);

/// A prefetch moves nothing here, but the driver must know its pointer.
void checkPrefetch(const CommandList& list, const void* pointer);

std::shared_ptr<Operation> makeTimestampWrite(const CommandList& list, uint64_t* destination);

/// Writes each event's timestamps at its offset from `destination`.
std::shared_ptr<Operation> makeTimestampQuery(const CommandList& list, void* destination,
                                              std::span<const std::pair<Event*, size_t>> events);

/// Gives null for an event whose signal stays.
using SignalOf = std::function<std::shared_ptr<Signal>(Event&)>;
/// If the command is such a query, makes it read other signals of its events. A graph has new ones for each replay.
void rebindTimestampQuery(RecordedCommand& command, const SignalOf& signalOf);

} // namespace zesim::model
