#pragma once

// The files that Intel's offline compiler writes: an ELF file for one device, or an archive of them for several.

#include "mockdriver/kernel/interface.h"

namespace zesim::kernel {

/// The SPIR-V that a GPU's machine code was made from.
struct EmbeddedSource {
  std::vector<std::byte> spirv;
  std::map<uint32_t, uint64_t> specialisations;
};

/// Nothing if the bytes are neither kind of file. Throws BuildError if one is malformed, or holds no SPIR-V.
std::optional<EmbeddedSource> findEmbeddedSource(std::span<const std::byte> binary);

} // namespace zesim::kernel
