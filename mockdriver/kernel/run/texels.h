// The arithmetic of images, as OpenCL defines it: formats, addressing modes and filters.
#pragma once

#include "mockdriver/kernel/image.h"

#include <cstddef>
#include <functional>
#include <optional>

namespace zesim::kernel {

/// The bits of four integers or floats, as a kernel sees them.
using Texel = std::array<uint32_t, 4>;
/// As it is in memory.
using Pixel = std::array<std::byte, 16>;

Texel unpack(const PixelFormat& format, const Pixel& pixel);
Pixel pack(const PixelFormat& format, const Texel& texel);

/// Reads the image at a place through a sampler. `fetch` gives the pixel at an address. Nothing if the place is outside
/// the image, and the sampler does not say what lies there.
std::optional<Texel> sample(const Image& image, Sampler sampler, std::array<double, 3> place,
                            const std::function<Pixel(uint64_t address)>& fetch);

/// SPIR-V's Image Channel Data Type and Image Channel Order.
uint32_t channelTypeOf(const PixelFormat& format);
uint32_t channelOrderOf(const PixelFormat& format);

} // namespace zesim::kernel
