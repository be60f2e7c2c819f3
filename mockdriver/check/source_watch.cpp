#include "mockdriver/check/source_watch.h"

#include <algorithm>

namespace zesim::check {
namespace {

using namespace model;

/// Larger sources are sampled, so that watching a copy costs little beside making it.
constexpr uint64_t sampleSize = 4 * KiB, maxSamples = 64;
constexpr size_t rememberedWrites = 16384;

const Touch* hostSourceOf(const Command& command) {
  const Operation* operation = command.step.operation.get();
  if (!operation || operation->isKernel || command.stream->synchronous)
    return nullptr;
  const auto source = std::ranges::find_if(
      operation->touches, [](const Touch& touch) { return touch.mode == Touch::Mode::Read && touch.hostCanAccess(); });
  return source == operation->touches.end() ? nullptr : &*source;
}

size_t digestOf(const Touch& source) {
  size_t digest = 0;
  const auto add = [&](uintptr_t address, uint64_t size) {
    const auto* bytes = source.allocation ? reinterpret_cast<const char*>(source.allocation->translate(address))
                                          : reinterpret_cast<const char*>(address);
    digest = digest * 31 + std::hash<std::string_view>()({bytes, size});
  };
  const Range hull = source.hull;
  if (source.pieces) {
    const std::vector<Range>& rows = *source.pieces;
    for (size_t i = 0; i < rows.size(); i += rows.size() / (16 * maxSamples) + 1)
      if (hull.covers(rows[i]))
        add(rows[i].begin, std::min(rows[i].size(), sampleSize));
  } else if (hull.size() <= maxSamples * sampleSize) {
    add(hull.begin, hull.size());
  } else {
    for (uint64_t i = 0; i < maxSamples; ++i)
      add(hull.begin + (hull.size() - sampleSize) * i / (maxSamples - 1), sampleSize);
  }
  return digest;
}

} // namespace

void SourceWatch::submitted(const Command& command) {
  if (const Touch* source = hostSourceOf(command))
    watches_.emplace(command.id, Watch{digestOf(*source), writeCount_});
}

void SourceWatch::starting(const Command& command) {
  const Touch* source = hostSourceOf(command);
  if (!source || command.order.hostSignalledAt > command.id || (source->allocation && source->allocation->freed))
    return;
  const Watch& watch = watches_.at(command.id);
  if (digestOf(*source) != watch.digest && !commandMayHaveWritten(source->hull, watch))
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
  for (const Touch& touch : operation->touches)
    if (touch.mode == Touch::Mode::Write && touch.hostCanAccess())
      remember(touch.hull);
}

bool SourceWatch::commandMayHaveWritten(Range range, const Watch& watch) const {
  const uint64_t since = writeCount_ - watch.writesBefore;
  return since > writes_.size() || std::any_of(writes_.end() - static_cast<ptrdiff_t>(since), writes_.end(),
                                               [&](Range written) { return written.overlaps(range); });
}

} // namespace zesim::check
