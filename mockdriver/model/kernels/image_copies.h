#pragma once

#include "mockdriver/model/kernels/image.h"
#include "mockdriver/model/work/transfer.h"

namespace zesim::model {

/// Pixels of an image, as one side of a copy.
struct ImageRegion {
  /// The other side, in plain memory. A pitch of 0 stands for no gap.
  Layout inMemory(const void* pointer, uint64_t rowPitch, uint64_t slicePitch) const;

  Layout layout;
  Extent extent; ///< its width is in bytes
};

/// All of the image if `region` is null. Refuses one that does not lie within it.
ImageRegion regionOf(Core& core, const Image& image, const ze_image_region_t* region);

} // namespace zesim::model
