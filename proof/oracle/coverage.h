#pragma once

#include "proof/oracle/world.h"
#include "proof/steps/outcome.h"

#include <set>

namespace zesim::proof {

/// Situations that random steps have to reach for the properties to mean anything.
enum class CoveragePoint {
  OneWayLinkUsed,
  EnableAfterAllocation,
  EnableOverPooledMemory,
  Rollback,
  DisableWithQueuedCopy,
  QuestionRepeatedAfterFailure,
  LyingLinkFoundOut,
  CorruptedBytes,
  DirectCopy,
  StagedCopy,
  BufferChangedCard,
  TileSharesResidency,
  StoredPointerToPeer,
  EventOfUnlinkedCard,
  CommandAfterBarrier,
  PartialWriteElsewhere,
  MapElsewhere,
  HostOrSharedMemory,
  RowsWithoutLink,
  Threads,
  GraphWithoutLink,
  EnableOverAsyncMemory,
};
inline constexpr std::array<std::string_view, 22> coveragePointNames = {"one-way link used",
                                                                        "enable after allocation",
                                                                        "enable over pooled memory",
                                                                        "rollback",
                                                                        "disable with a copy queued",
                                                                        "failed query asked again",
                                                                        "lying link found out",
                                                                        "bytes corrupted by a link",
                                                                        "direct copy over a link",
                                                                        "copy through the host",
                                                                        "buffer changed card",
                                                                        "disable beside an enabled tile",
                                                                        "stored pointer to a peer",
                                                                        "event of an unlinked card",
                                                                        "out of order after a barrier",
                                                                        "partial write on another device",
                                                                        "map on another card",
                                                                        "host or shared memory",
                                                                        "2D command without a link",
                                                                        "several threads",
                                                                        "graph without a link",
                                                                        "enable over async memory"};

/// How many steps met each CoveragePoint.
using Coverage = std::array<uint64_t, coveragePointNames.size()>;

inline void addTo(Coverage& total, const Coverage& more) {
  for (size_t point = 0; point < total.size(); ++point)
    total[point] += more[point];
}

class CoverageCounter {
public:
  /// Adds to `coverage`, and keeps the reference.
  explicit CoverageCounter(Coverage& coverage) : coverage_(coverage) {}

  /// Before the world follows the operation or hears its questions.
  void count(const World& world, const Operation& operation, const Conditions& conditions, const Reply& reply,
             const Traffic& traffic);

private:
  void countSwitch(const World& world, const Operation& operation, const Reply& reply, const Traffic& traffic);
  void countCopy(const World& world, const Operation& copy);
  void add(CoveragePoint point, bool met) { coverage_[static_cast<size_t>(point)] += met ? 1 : 0; }

  Coverage& coverage_;
  std::set<std::string> async_; ///< names of allocations
  PairSet queued_;              ///< links under the latest copy, if nobody has waited for it
};

} // namespace zesim::proof
