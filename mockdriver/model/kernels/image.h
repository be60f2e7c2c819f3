#pragma once

#include "mockdriver/kernel/image.h"
#include "mockdriver/model/memory/memory.h"

namespace zesim::model {

/// The limits that Intel's driver reports, in pixels and layers.
inline constexpr uint32_t maxImageSide = 16384, maxImageDepth = 2048, maxImageLayers = 2048;
inline constexpr uint64_t maxImageBufferPixels = uint64_t{1} << 28;

/// Pixels lie row after row in an allocation, so bounds, lifetime, residency and order are that allocation's.
class Image : public ContextObject {
public:
  static constexpr Kind kind{"image"};

  /// With pixels of its own, or else a view of those that `layout.address` leads to.
  Image(Memory& memory, Context& context, Device& device, const kernel::Image& layout);
  /// On exported memory. The descriptor stays the caller's.
  Image(Memory& memory, Context& context, Device& device, const kernel::Image& layout, int fd);
  void destroy();

  /// What kernels know it by.
  uint64_t id() const { return HandleTable::shortOf(handle); }
  const kernel::Image& layout() const { return layout_; }
  Range bytes() const {
    return {layout_.address, layout_.addressOf(layout_.size[0], layout_.size[1] - 1, layout_.size[2] - 1)};
  }
  Allocation& pixels() const { return *pixels_; }

private:
  Memory& memory_;
  kernel::Image layout_;
  std::shared_ptr<Allocation> pixels_;
  const bool ownsPixels_;
};

class Sampler : public ContextObject {
public:
  static constexpr Kind kind{"sampler"};
  Sampler(Context& context, kernel::Sampler state) : ContextObject(context), state(state) {}

  const kernel::Sampler state;
};

/// Nothing for a format that is not simulated or does not exist, such as those of video.
std::optional<kernel::PixelFormat> pixelFormatOf(const ze_image_format_t& format);
/// The distance between the rows of an image in the program's own memory.
uint64_t alignedRowPitch(uint64_t rowBytes);

} // namespace zesim::model
