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

/// Bytes that one submission of a command touches, through one view or in plain host memory.
struct Access {
  /// `view` is null for plain host memory.
  Access(Allocation* view, AccessMode mode, Range bounds, Pieces pieces = nullptr)
      : view(view), mode(mode), bounds(bounds), pieces(std::move(pieces)),
        bytes(view ? view->bytesAt(bounds) : Bytes{.offsets = bounds}),
        mapping_(view && view->isMapping() ? view->shared_from_this() : nullptr) {}

  bool hostCanAccess() const { return !view || view->hostCanAccess(); }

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
