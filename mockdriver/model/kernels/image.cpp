#include "mockdriver/model/kernels/image.h"

#include "mockdriver/model/memory/ipc.h"
#include "mockdriver/model/memory/operand.h"

#include <algorithm>
#include <bit>

namespace zesim::model {
namespace {

using kernel::PixelFormat;

struct LayoutRow {
  uint32_t layout;
  std::array<uint8_t, 4> bits;
};

constexpr LayoutRow layouts[] = {
    {ZE_IMAGE_FORMAT_LAYOUT_8, {8}},
    {ZE_IMAGE_FORMAT_LAYOUT_16, {16}},
    {ZE_IMAGE_FORMAT_LAYOUT_32, {32}},
    {ZE_IMAGE_FORMAT_LAYOUT_8_8, {8, 8}},
    {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, {8, 8, 8, 8}},
    {ZE_IMAGE_FORMAT_LAYOUT_16_16, {16, 16}},
    {ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16, {16, 16, 16, 16}},
    {ZE_IMAGE_FORMAT_LAYOUT_32_32, {32, 32}},
    {ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, {32, 32, 32, 32}},
    {ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2, {10, 10, 10, 2}},
    {ZE_IMAGE_FORMAT_LAYOUT_11_11_10, {11, 11, 10}},
    {ZE_IMAGE_FORMAT_LAYOUT_5_6_5, {5, 6, 5}},
    {ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1, {5, 5, 5, 1}},
    {ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4, {4, 4, 4, 4}},
    // ZE_IMAGE_FORMAT_LAYOUT_8_8_8 and the next two, which the oldest headers lack.
    {43, {8, 8, 8}},
    {44, {16, 16, 16}},
    {45, {32, 32, 32}},
};

} // namespace

std::optional<PixelFormat> pixelFormatOf(const ze_image_format_t& format) {
  const auto numbers = std::bit_cast<std::array<uint32_t, 6>>(format); // they may be no enumerators
  const auto* row = std::ranges::find(layouts, numbers[0], &LayoutRow::layout);
  if (row == std::end(layouts) || numbers[1] > ZE_IMAGE_FORMAT_TYPE_FLOAT)
    return std::nullopt;
  PixelFormat result{
      .bits = row->bits, .blueFirst = row->bits[0] < 8, .type = static_cast<PixelFormat::Type>(numbers[1])};
  // Where the hardware has no format of the type, Intel's driver takes the one that it has.
  if (result.blueFirst)
    result.type = PixelFormat::Type::UnsignedNormalised;
  else if (result.bits[0] == 11)
    result.type = PixelFormat::Type::Float;
  else if (result.type == PixelFormat::Type::Float && result.bits[0] < 16)
    result.type = PixelFormat::Type::Unsigned;
  for (size_t component = 0; component < result.swizzle.size(); ++component) {
    const uint32_t source = numbers[2 + component];
    result.swizzle[component] = source <= ZE_IMAGE_FORMAT_SWIZZLE_1   ? static_cast<PixelFormat::Swizzle>(source)
                                : source == ZE_IMAGE_FORMAT_SWIZZLE_X ? PixelFormat::Zero
                                                                      : PixelFormat::Red; // depth
  }
  return result;
}

uint64_t alignedRowPitch(uint64_t rowBytes) {
  return base::roundUp(rowBytes, 64);
}

Image::Image(Memory& memory, Context& context, Device& device, const kernel::Image& layout)
    : ContextObject(context), memory_(memory), layout_(layout), ownsPixels_(layout.address == 0) {
  if (!ownsPixels_) {
    pixels_ = requireAllocation(memory, bytes(), "the image").shared_from_this();
    checkContext(memory.core, *pixels_, context);
    return;
  }
  if (bytes().size() > device.maxAllocation())
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  pixels_ =
      memory.allocate({context, ZE_MEMORY_TYPE_DEVICE, &device, bytes().size()}, origins::image).shared_from_this();
  layout_.address = pixels_->range.begin;
}

Image::Image(Memory& memory, Context& context, Device& device, const kernel::Image& layout, int fd)
    : ContextObject(context), memory_(memory), layout_(layout),
      pixels_(importMemory(memory, context, &device, fd).shared_from_this()), ownsPixels_(true) {
  layout_.address = pixels_->range.begin;
  if (!pixels_->range.covers(bytes())) {
    memory.free(*pixels_);
    memory.core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                       {.rule = Rule::OutOfBounds, .message = "the image is larger than the memory that it imports"});
  }
}

void Image::destroy() {
  if (ownsPixels_ && !pixels_->freed) {
    memory_.core.releasing({.object = this, .action = "destroyed", .user = pixels_->user()});
    memory_.free(*pixels_);
  }
  memory_.core.handles.remove(*this);
}

} // namespace zesim::model
