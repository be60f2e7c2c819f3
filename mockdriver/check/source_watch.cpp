#include "mockdriver/check/source_watch.h"

#include <algorithm>

namespace zesim::check {
namespace {

using namespace model;

/// Larger sources are sampled, so that watching a copy costs little beside making it.
constexpr uint64_t sampleSize = 4 * KiB, maxSamples = 64;
constexpr size_t rememberedWrites = 16384;

const Access* hostSourceOf(const Command& command) {
  const Operation* operation = command.recorded.operation.get();
  if (!operation || operation->isKernel || command.stream->synchronous)
    return nullptr;
  const auto source = std::ranges::find_if(
      command.accesses, [](const Access& access) { return access.mode == AccessMode::Read && access.hostCanAccess(); });
  return source == command.accesses.end() ? nullptr : &*source;
}

size_t digestOf(const Access& source) {
  size_t digest = 0;
  const auto add = [&](uintptr_t address, uint64_t size) {
    const auto* bytes = source.view ? reinterpret_cast<const char*>(source.view->translate(address))
                                    : reinterpret_cast<const char*>(address);
    digest = digest * 31 + std::hash<std::string_view>()({bytes, size});
  };
  const Range bounds = source.bounds;
  if (source.pieces) {
    const std::vector<Range>& rows = *source.pieces;
    for (size_t i = 0; i < rows.size(); i += rows.size() / (16 * maxSamples) + 1)
      if (bounds.covers(rows[i]))
        add(rows[i].begin, std::min(rows[i].size(), sampleSize));
  } else if (bounds.size() <= maxSamples * sampleSize) {
    add(bounds.begin, bounds.size());
  } else {
    for (uint64_t i = 0; i < maxSamples; ++i)
      add(bounds.begin + (bounds.size() - sampleSize) * i / (maxSamples - 1), sampleSize);
  }
  return digest;
}

} // namespace

void SourceWatch::submitted(const Command& command) {
  if (const Access* source = hostSourceOf(command))
    watches_.emplace(command.id, Watch{digestOf(*source), writeCount_, source->bounds});
}

void SourceWatch::starting(const Command& command) {
  const Access* source = hostSourceOf(command);
  if (!source || command.clock.lastHostAct > command.id)
    return;
  const auto watch = watches_.find(command.id);
  if (watch != watches_.end() && digestOf(*source) != watch->second.digest &&
      !commandMayHaveWritten(source->bytes, watch->second))
    reporter_.report({.rule = Rule::Race,
                      .message = "the host changed or freed the source of a queued copy before the copy ran",
                      .memory = source->view,
                      .hint = "an append only queues the copy: keep the source as it is until the copy has finished",
                      .at = command.recorded.site});
}

void SourceWatch::finished(const Command& command) {
  const Operation* operation = command.recorded.operation.get();
  if (!operation)
    return;
  watches_.erase(command.id);
  const auto remember = [&](const Write& write) {
    ++writeCount_;
    writes_.push_back(write);
    if (writes_.size() > rememberedWrites)
      writes_.pop_front();
  };
  if (watches_.empty())
    return;
  if (command.mayHaveWrittenHostMemory)
    remember({.anywhere = true});
  for (const Access& access : command.accesses)
    if (const bool inFile = access.bytes.storage && access.bytes.storage->file;
        writes(access.mode) && (access.hostCanAccess() || inFile))
      remember({.storage = access.bytes.id(), .offsets = access.bytes.offsets, .inFile = inFile});
}

void SourceWatch::released(const Allocation& allocation) {
  std::erase_if(watches_, [&](const auto& entry) { return entry.second.addresses.overlaps(allocation.range); });
}

bool SourceWatch::commandMayHaveWritten(const Bytes& source, const Watch& watch) const {
  // What the program maps by itself has no identity here, so any write to a file might be to the same bytes.
  const bool isOwnMapping = !source.storage && host::mayBeShared(source.offsets);
  const auto mayHaveChangedIt = [&](const Write& write) {
    return write.anywhere || (isOwnMapping && (write.inFile || write.storage == source.id())) ||
           (write.storage == source.id() && write.offsets.overlaps(source.offsets));
  };
  const uint64_t since = writeCount_ - watch.writesBefore;
  return since > writes_.size() ||
         std::any_of(writes_.end() - static_cast<ptrdiff_t>(since), writes_.end(), mayHaveChangedIt);
}

} // namespace zesim::check
