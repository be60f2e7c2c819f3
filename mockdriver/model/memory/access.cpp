#include "mockdriver/model/memory/access.h"

#include <algorithm>

namespace zesim::model {

std::span<const Range> piecesIn(const Range& bounds, const Pieces& pieces) {
  if (!pieces)
    return {&bounds, 1};
  return {std::ranges::upper_bound(*pieces, bounds.begin, {}, &Range::end),
          std::ranges::lower_bound(*pieces, bounds.end, {}, &Range::begin)};
}

std::optional<uint64_t> firstOverlap(const Touched& a, const Touched& b) {
  const Range both = a.offsets.within(b.offsets);
  const uint64_t toOffsetsOfA = a.offsets.begin - a.bounds.begin, toOffsetsOfB = b.offsets.begin - b.bounds.begin;
  const Range boundsOfA = both.movedBy(-toOffsetsOfA), boundsOfB = both.movedBy(-toOffsetsOfB);
  std::span<const Range> ofA = piecesIn(boundsOfA, a.pieces), ofB = piecesIn(boundsOfB, b.pieces);
  while (!ofA.empty() && !ofB.empty()) {
    const Range left = ofA.front().within(boundsOfA).movedBy(toOffsetsOfA);
    const Range right = ofB.front().within(boundsOfB).movedBy(toOffsetsOfB);
    if (left.overlaps(right))
      return std::max(left.begin, right.begin);
    std::span<const Range>& behind = left.end <= right.end ? ofA : ofB;
    behind = behind.subspan(1);
  }
  return std::nullopt;
}

} // namespace zesim::model
