#include "mockdriver/check/source_watch.h"

#include <algorithm>

namespace zesim::check {
namespace {

using namespace model;

/// Larger sources are sampled, so that watching a copy costs little beside making it.
constexpr uint64_t sampleSize = 4 * KiB, maxSamples = 64;
constexpr size_t rememberedWrites = 16384;

const Access* hostSourceOf(const Command& command) {
  const Operation* operation = command.step.operation.get();
  if (!operation || operation->isKernel || command.stream->synchronous)
    return nullptr;
  const auto source = std::ranges::find_if(operation->touches, [](const Access& touch) {
    return touch.mode == Access::Mode::Read && touch.hostCanAccess();
  });
  return source == operation->touches.end() ? nullptr : &*source;
}

size_t digestOf(const Access& source) {
  size_t digest = 0;
  const auto add = [&](uintptr_t address, uint64_t size) {
    const auto* bytes = source.allocation ? reinterpret_cast<const char*>(source.allocation->translate(address))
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
    watches_.emplace(command.id, Watch{digestOf(*source), writeCount_});
}

void SourceWatch::starting(const Command& command) {
  const Access* source = hostSourceOf(command);
  if (!source || command.order.hostSignalledAt > command.id || (source->allocation && source->allocation->freed))
    return;
  const Watch& watch = watches_.at(command.id);
  if (digestOf(*source) != watch.digest && !commandMayHaveWritten(source->bounds, watch))
    reporter_.report({.rule = Rule::Race,
                      .message = "the host changed or freed the source of a queued copy before the copy ran",
                      .memory = source->allocation.get(),
                      .hint = "an append only queues the copy: keep the source as it is until the copy has finished",
                      .at = command.step.site});
}

void SourceWatch::finished(const Command& command) {
  const Operation* operation = command.step.operation.get();
  if (!operation)
    return;
  watches_.erase(command.id);
  const auto remember = [&](Range range) {
    ++writeCount_;
    writes_.push_back(range);
    if (writes_.size() > rememberedWrites)
      writes_.pop_front();
  };
  if (command.kernelWroteHostMemory)
    remember({0, UINTPTR_MAX});
  for (const Access& touch : operation->touches)
    if (touch.mode == Access::Mode::Write && touch.hostCanAccess())
      remember(touch.bounds);
}

bool SourceWatch::commandMayHaveWritten(Range range, const Watch& watch) const {
  const uint64_t since = writeCount_ - watch.writesBefore;
  return since > writes_.size() || std::any_of(writes_.end() - static_cast<ptrdiff_t>(since), writes_.end(),
                                               [&](Range written) { return written.overlaps(range); });
}

} // namespace zesim::check
