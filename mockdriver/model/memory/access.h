#pragma once

#include "mockdriver/model/memory/allocation.h"

namespace zesim::model {

enum class AccessMode : uint8_t {
  Read,
  Write,
  AtomicRead,
  AtomicWrite,
  Argument, ///< of a kernel: needed and resident, but which bytes it touches is not known
};

constexpr bool writes(AccessMode mode) {
  return mode == AccessMode::Write || mode == AccessMode::AtomicWrite;
}

/// Exact addresses, ascending and disjoint, where they are fewer than their bounds. Null stands for all of those.
using Pieces = std::shared_ptr<const std::vector<Range>>;

/// The pieces that lie at least partly within the bounds; without pieces, the bounds.
std::span<const Range> piecesIn(const Range& bounds, const Pieces& pieces);

/// What an access touches of a storage.
struct Touched {
  Range bounds;  ///< addresses
  Range offsets; ///< of the bounds
  const Pieces& pieces;
};
/// The lowest offset that both touch. Their offsets must overlap.
std::optional<uint64_t> firstOverlap(const Touched& a, const Touched& b);

/// Bytes that one submission of a command touches, through one view or in plain host memory.
struct Access {
  /// `view` is null for plain host memory.
  Access(Allocation* view, AccessMode mode, Range bounds, Pieces pieces = nullptr)
      : view(view), mode(mode), bounds(bounds), pieces(std::move(pieces)),
        bytes(view ? view->bytesAt(bounds) : Bytes{.offsets = bounds}),
        mapping_(view && view->isMapping() ? view->shared_from_this() : nullptr) {}

  bool hostCanAccess() const { return !view || view->hostCanAccess(); }
  Touched touched() const { return {bounds, bytes.offsets, pieces}; }
  uint64_t offsetOf(uintptr_t address) const { return address - bounds.begin + bytes.offsets.begin; }

  Allocation* view;
  AccessMode mode;
  Range bounds;  ///< addresses
  Pieces pieces; ///< may reach beyond the bounds, into the next view
  Bytes bytes;   ///< of the bounds

private:
  /// The command's pin keeps any other view and its storage. For a mapping, it keeps only the reservation.
  std::shared_ptr<Allocation> mapping_;
};

} // namespace zesim::model
