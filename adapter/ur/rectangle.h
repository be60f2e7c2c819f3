#pragma once

#include "adapter/core/commands.h"
#include "adapter/ur/boundary.h"

namespace zesim::adapter::ur {

/// One end of a rectangular copy.
struct Corner {
  Corner(ur_rect_offset_t origin, ur_rect_region_t region, size_t rowPitch, size_t slicePitch) {
    pitches.row = rowPitch != 0 ? rowPitch : region.width;
    pitches.slice = slicePitch != 0 ? slicePitch : pitches.row * region.height;
    size_t rows = 0;
    size_t slices = 0;
    const bool overflows = __builtin_mul_overflow(origin.y, pitches.row, &rows) ||
                           __builtin_mul_overflow(origin.z, pitches.slice, &slices) ||
                           __builtin_add_overflow(rows, slices, &offset) ||
                           __builtin_add_overflow(offset, origin.x, &offset);
    demand(!overflows, UR_RESULT_ERROR_INVALID_SIZE, "the origin lies beyond any memory");
  }

  Place in(ur_mem_handle_t buffer) const { return Place(object(buffer), offset, pitches); }
  Place in(const void* host) const { return Place(static_cast<const std::byte*>(notNull(host)) + offset, pitches); }

  Pitches pitches;
  size_t offset = 0;
};

inline Extent extentOf(ur_rect_region_t region) {
  return {region.width, region.height, region.depth};
}

} // namespace zesim::adapter::ur
