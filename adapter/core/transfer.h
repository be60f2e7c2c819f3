#pragma once

#include "adapter/core/submission.h"

namespace zesim::adapter {

/// A box's first byte and its pitches, none of them zero.
struct Span {
  Span(const void* base, Extent extent, Pitches pitches = {})
      : base(static_cast<std::byte*>(const_cast<void*>(base))), row(pitches.row ? pitches.row : extent.width),
        slice(pitches.slice ? pitches.slice : row * extent.height) {}

  /// The same layout, starting further in.
  Span at(size_t x, size_t y, size_t z) const {
    Span moved = *this;
    moved.base += x + y * row + z * slice;
    return moved;
  }
  bool hasNoGaps(Extent extent) const {
    return (extent.height == 1 || row == extent.width) && (extent.depth == 1 || slice == extent.width * extent.height);
  }

  std::byte* base;
  size_t row;
  size_t slice;
};

/// Appends the steps of a copy, by whatever route the links allow. The box is not empty.
void appendCopy(Submission& submission, Span to, Span from, Extent extent, IsLast last);

/// Appends the steps of a fill, which ends the command. The box is one slice deep and not empty.
void appendFill(Submission& submission, Span to, std::span<const std::byte> pattern, Extent extent);

} // namespace zesim::adapter
