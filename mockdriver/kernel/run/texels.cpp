#include "mockdriver/kernel/run/texels.h"

#include "mockdriver/kernel/run/numbers.h"

#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <cmath>

namespace zesim::kernel {
namespace {

using Type = PixelFormat::Type;
using Addressing = Sampler::Addressing;

bool holdsIntegers(const PixelFormat& format) {
  return format.type == Type::Unsigned || format.type == Type::Signed;
}

uint32_t bitsOfFloat(double value) {
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

/// A float of 10 or 11 bits is a half without its sign and its lowest bits.
unsigned bitsBelowSmallFloat(unsigned bits) {
  return bits < 16 ? 15 - bits : 0;
}

uint32_t decode(Type type, uint64_t raw, unsigned bits) {
  switch (type) {
  case Type::Unsigned:
    return static_cast<uint32_t>(raw);
  case Type::Signed:
    return static_cast<uint32_t>(signExtend(raw, bits));
  case Type::UnsignedNormalised:
    return bitsOfFloat(static_cast<double>(raw) / static_cast<double>(lowBits(bits)));
  case Type::SignedNormalised:
    return bitsOfFloat(
        std::max(static_cast<double>(signExtend(raw, bits)) / static_cast<double>(lowBits(bits - 1)), -1.0));
  default:
    return bits == 32 ? static_cast<uint32_t>(raw) : bitsOfFloat(toDouble(raw << bitsBelowSmallFloat(bits), 16));
  }
}

uint64_t encode(Type type, uint32_t component, unsigned bits) {
  const double real = std::bit_cast<float>(component);
  const auto largestSigned = static_cast<int64_t>(lowBits(bits - 1));
  const auto scaled = [&](double least, uint64_t scale) {
    return std::isnan(real)
               ? 0
               : static_cast<uint64_t>(std::llrint(std::clamp(real, least, 1.0) * static_cast<double>(scale)));
  };
  switch (type) {
  case Type::Unsigned:
    return std::min<uint64_t>(component, lowBits(bits));
  case Type::Signed:
    return static_cast<uint64_t>(std::clamp(signExtend(component, 32), -largestSigned - 1, largestSigned));
  case Type::UnsignedNormalised:
    return scaled(0, lowBits(bits));
  case Type::SignedNormalised:
    return scaled(-1, lowBits(bits - 1));
  default:
    return bits == 32 ? component : fromDouble(bits < 16 && real < 0 ? 0 : real, 16) >> bitsBelowSmallFloat(bits);
  }
}

/// Which of red, green, blue and alpha a channel holds.
size_t colourOf(const PixelFormat& format, size_t channel) {
  return format.blueFirst && channel % 2 == 0 ? 2 - channel : channel;
}

/// The two pixels around a coordinate, and the weight of the second. An index outside the image stands for its border.
struct Neighbours {
  std::array<int64_t, 2> index{};
  double weight = 0;
};

Neighbours neighboursOf(double coordinate, int64_t size, Sampler sampler) {
  constexpr double farOutside = 1e15; // so that it fits an integer
  const double centred =
      std::clamp(std::isnan(coordinate) ? 0 : coordinate, -farOutside, farOutside) - (sampler.linear ? 0.5 : 0);
  const auto first = static_cast<int64_t>(std::floor(centred));
  Neighbours neighbours{{first, first + 1}, sampler.linear ? centred - std::floor(centred) : 0};
  for (int64_t& index : neighbours.index) {
    const int64_t inTwoTurns = (index % (2 * size) + 2 * size) % (2 * size);
    if (sampler.addressing == Addressing::Edge)
      index = std::clamp<int64_t>(index, 0, size - 1);
    else if (sampler.addressing == Addressing::Repeat)
      index = inTwoTurns % size;
    else if (sampler.addressing == Addressing::Mirror)
      index = std::min(inTwoTurns, 2 * size - 1 - inTwoTurns);
  }
  return neighbours;
}

} // namespace

Texel unpack(const PixelFormat& format, const Pixel& pixel) {
  const uint32_t one = holdsIntegers(format) ? 1 : bitsOfFloat(1);
  std::array<uint32_t, 6> colours{0, 0, 0, one, 0, one}; // by PixelFormat::Swizzle
  auto rest = std::bit_cast<__uint128_t>(pixel);
  for (size_t channel = 0; channel < 4 && format.bits[channel] != 0; rest >>= format.bits[channel++])
    colours[colourOf(format, channel)] =
        decode(format.type, static_cast<uint64_t>(rest) & lowBits(format.bits[channel]), format.bits[channel]);
  Texel texel;
  std::ranges::transform(format.swizzle, texel.begin(), [&](PixelFormat::Swizzle source) { return colours[source]; });
  return texel;
}

Pixel pack(const PixelFormat& format, const Texel& texel) {
  std::array<uint32_t, 6> colours{};
  for (size_t component = texel.size(); component-- > 0;)
    colours[format.swizzle[component]] = texel[component];
  __uint128_t all = 0;
  for (size_t channel = 4; channel-- > 0;)
    if (const unsigned bits = format.bits[channel]; bits != 0)
      all = all << bits | (encode(format.type, colours[colourOf(format, channel)], bits) & lowBits(bits));
  return std::bit_cast<Pixel>(all);
}

std::optional<Texel> sample(const Image& image, Sampler sampler, std::array<double, 3> place,
                            const std::function<Pixel(uint64_t address)>& fetch) {
  sampler.linear &= !holdsIntegers(image.format);
  std::array<Neighbours, 3> axes{};
  for (size_t axis = 0; axis < image.dimensions; ++axis) {
    const auto size = static_cast<double>(image.size[axis]);
    if (sampler.normalised && sampler.addressing == Addressing::Mirror) // before the floor, which is not symmetric
      place[axis] = std::fabs(std::remainder(place[axis], 2));
    const double coordinate = sampler.normalised ? static_cast<float>(place[axis] * size) : place[axis];
    if (sampler.addressing == Addressing::None && !(coordinate >= 0 && coordinate <= size))
      return std::nullopt;
    axes[axis] = neighboursOf(coordinate, static_cast<int64_t>(image.size[axis]), sampler);
  }
  if (image.arrayed)
    axes[image.dimensions] = neighboursOf(std::rint(place[image.dimensions]),
                                          static_cast<int64_t>(image.size[image.dimensions]), {Addressing::Edge});

  std::array<double, 4> sums{};
  for (unsigned corner = 0; corner < 1U << image.dimensions; ++corner) {
    std::array<uint64_t, 3> at{};
    double weight = 1;
    bool isInside = true;
    for (size_t axis = 0; axis < at.size(); ++axis) {
      const bool isSecond = (corner >> axis & 1) != 0;
      at[axis] = static_cast<uint64_t>(axes[axis].index[isSecond]);
      weight *= isSecond ? axes[axis].weight : 1 - axes[axis].weight;
      isInside &= at[axis] < image.size[axis];
    }
    if (weight == 0)
      continue;
    const Texel texel = unpack(image.format, isInside ? fetch(image.addressOf(at[0], at[1], at[2])) : Pixel{});
    if (!sampler.linear)
      return texel;
    for (size_t component = 0; component < sums.size(); ++component)
      sums[component] += weight * std::bit_cast<float>(texel[component]);
  }
  Texel texel;
  std::ranges::transform(sums, texel.begin(), bitsOfFloat);
  return texel;
}

uint32_t channelTypeOf(const PixelFormat& format) {
  const unsigned bits = format.bits[0];
  if (bits == 5)
    return format.bits[1] == 6 ? spv::ImageChannelDataTypeUnormShort565 : spv::ImageChannelDataTypeUnormShort555;
  if (bits == 10)
    return spv::ImageChannelDataTypeUnormInt101010_2;
  if (format.type == Type::Float)
    return bits == 32 ? spv::ImageChannelDataTypeFloat : spv::ImageChannelDataTypeHalfFloat;
  constexpr uint32_t ofBytes[] = {spv::ImageChannelDataTypeUnsignedInt8, spv::ImageChannelDataTypeSignedInt8,
                                  spv::ImageChannelDataTypeUnormInt8, spv::ImageChannelDataTypeSnormInt8};
  return ofBytes[static_cast<size_t>(format.type)] + bits / 16; // those of 16 and 32 bits follow
}

uint32_t channelOrderOf(const PixelFormat& format) {
  if (format.bits[3] != 0 && format.swizzle[0] == PixelFormat::Blue)
    return spv::ImageChannelOrderBGRA;
  constexpr uint32_t byMissingChannels[] = {spv::ImageChannelOrderRGBA, spv::ImageChannelOrderRGB,
                                            spv::ImageChannelOrderRG, spv::ImageChannelOrderR};
  return byMissingChannels[std::ranges::count(format.bits, 0)];
}

} // namespace zesim::kernel
