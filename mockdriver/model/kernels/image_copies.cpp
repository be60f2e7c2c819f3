#include "mockdriver/model/kernels/image_copies.h"

#include <fmt/core.h>

namespace zesim::model {

Layout ImageRegion::inMemory(const void* pointer, uint64_t rowPitch, uint64_t slicePitch) const {
  rowPitch = rowPitch != 0 ? rowPitch : extent.width;
  return {pointer, rowPitch, slicePitch != 0 ? slicePitch : rowPitch * extent.height};
}

ImageRegion regionOf(Core& core, const Image& image, const ze_image_region_t* region) {
  const kernel::Image& whole = image.layout();
  std::array<uint64_t, 3> origin{}, size = whole.size;
  // Programs give any values for the dimensions that the image lacks.
  for (size_t axis = 0; region && axis < whole.dimensions + (whole.arrayed ? 1 : 0); ++axis) {
    origin[axis] = std::array{region->originX, region->originY, region->originZ}[axis];
    size[axis] = std::array{region->width, region->height, region->depth}[axis];
  }
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] == 0 || origin[axis] + size[axis] > whole.size[axis])
      core.refuse(
          ZE_RESULT_ERROR_INVALID_ARGUMENT,
          {.rule = size[axis] == 0 ? Rule::InvalidArgument : Rule::OutOfBounds,
           .message = fmt::format("a region of {} x {} x {} pixels at ({}, {}, {}) {} {}, which has {} x {} x {}",
                                  size[0], size[1], size[2], origin[0], origin[1], origin[2],
                                  size[axis] == 0 ? "is an empty part of" : "does not lie within", image.name(),
                                  whole.size[0], whole.size[1], whole.size[2]),
           .object = &image});
  }
  return {{reinterpret_cast<const void*>(whole.addressOf(origin[0], origin[1], origin[2])), whole.rowPitch,
           whole.slicePitch},
          {size[0] * whole.format.bytes(), size[1], size[2]}};
}

} // namespace zesim::model
