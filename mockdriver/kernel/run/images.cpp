// The services for images. Their pixels are reached like any other global memory, and so get the same checks.

#include "mockdriver/kernel/run/group.h"
#include "mockdriver/kernel/run/texels.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace zesim::kernel {

const Image& Group::imageOf(uint64_t id, Access access, unsigned lane) {
  if (const auto known = images_.find(id); known != images_.end())
    return known->second;
  const std::optional<Image> found = run_->launch.memory->findImage(id);
  if (!found)
    throw Denied{{.kind = Fault::Kind::NoImage, .access = access, .address = id}, lane};
  return images_[id] = *found;
}

void Group::transferPixel(uint64_t address, std::span<std::byte> pixel, Access access, unsigned lane) {
  Window& window = wholeWindows_[site_];
  if (watch_ == nullptr) {
    std::byte* host = reach(window, address, pixel.size(), access, lane);
    std::memcpy(writes(access) ? host : pixel.data(), writes(access) ? pixel.data() : host, pixel.size());
  } else {
    watchTransfer(window, address, pixel, access, lane);
  }
}

/// A GPU reads zeros there and drops a write, so the launch goes on.
void Group::noteOutsideImage(const Image& image, const std::array<double, 3>& place, Access access, unsigned lane) {
  if (std::exchange(hasLeftImage_, true))
    return;
  const size_t axes = image.dimensions + (image.arrayed ? 1 : 0);
  const std::string detail = fmt::format("({}) of an image of {} pixels", fmt::join(std::span(place).first(axes), ", "),
                                         fmt::join(std::span(image.size).first(axes), " x "));
  note({Fault::Kind::OutsideImage, access, image.address, image.format.bytes(), detail}, lane);
}

uint64_t Group::serveImage(const Site& site, const Lanes& lanes, unsigned lane) {
  if (site.service == Service::ImageRest)
    return restOfTexels_[lane];
  const Access access = site.service == Service::ImageWrite ? Access::Write : Access::Read;
  const Image& image = imageOf(lanes.at(0, lane) & lowBits(imageIdBits), access, lane);
  if (site.service == Service::ImageQuery) {
    if (site.operation < image.size.size())
      return image.size[site.operation];
    return ImageProperty{site.operation} == ImageProperty::ChannelType ? channelTypeOf(image.format)
                                                                       : channelOrderOf(image.format);
  }

  const bool hasFloatPlace = access == Access::Read && site.type.isFloat();
  std::array<double, 3> place{};
  bool isInside = true;
  for (unsigned axis = 0; axis < image.dimensions + (image.arrayed ? 1 : 0); ++axis) {
    const uint64_t bits = lanes.at(1 + axis, lane);
    place[axis] = hasFloatPlace ? toDouble(bits, 32) : static_cast<double>(signExtend(bits, 32));
    isInside &= place[axis] >= 0 && place[axis] < static_cast<double>(image.size[axis]);
  }
  const auto ownAddress = [&] {
    return image.addressOf(static_cast<uint64_t>(place[0]), static_cast<uint64_t>(place[1]),
                           static_cast<uint64_t>(place[2]));
  };
  const auto transfer = [&](uint64_t address, Pixel pixel = {}) {
    transferPixel(address, std::span(pixel).first(image.format.bytes()), access, lane);
    return pixel;
  };

  std::optional<Texel> texel;
  const auto given = static_cast<uint8_t>(lanes.at(0, lane) >> imageIdBits);
  if (const uint8_t bits = given != 0 ? given : image.sampler; site.operation == sampled && bits != 0) {
    Sampler sampler = Sampler::of(bits);
    if (!hasFloatPlace) // such a place names one pixel
      sampler = {sampler.addressing};
    if (isInside || hasFloatPlace || sampler.addressing != Sampler::Addressing::None)
      texel = sample(image, sampler, place, transfer);
  } else if (isInside && access == Access::Read) {
    texel = unpack(image.format, transfer(ownAddress()));
  } else if (isInside) {
    const bool isSigned = image.format.type == PixelFormat::Type::Signed;
    Texel& written = texel.emplace();
    for (unsigned component = 0; component < written.size(); ++component) {
      const uint64_t raw = lanes.at(4 + component, lane);
      written[component] =
          static_cast<uint32_t>(isSigned ? static_cast<uint64_t>(signExtend(raw, site.type.bits)) : raw);
    }
    transfer(ownAddress(), pack(image.format, written));
  }
  if (!texel)
    noteOutsideImage(image, place, access, lane);
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(texel.value_or(Texel{}));
  restOfTexels_[lane] = halves[1];
  return halves[0];
}

} // namespace zesim::kernel
