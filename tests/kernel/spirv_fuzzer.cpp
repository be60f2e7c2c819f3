// libFuzzer's entry point for the SPIR-V reader; tests/soak/spirv_fuzz.sh runs it. Keep what it finds in
// bad_module_test.cpp.

#include "mockdriver/kernel/interface.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <random>

using namespace zesim::kernel;

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

/// Most changes to bytes break the framing, so mostly this puts a word, or only its low half, in the place of another.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  const size_t words = size / 4;
  if (words == 0 || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  const size_t target = random() % words;
  const size_t source = (random() % 2 == 0 ? random() : target + words - random() % 32) % words;
  std::memmove(data + 4 * target, data + 4 * source, random() % 2 == 0 ? 4 : 2);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr uint64_t largestPlaced = 1 << 20;
  // Compiling is a hundred times slower than reading, so it is asked for.
  static const bool compiles = std::getenv("ZESIM_FUZZ_COMPILE") != nullptr;
  try {
    const uint64_t specialisation = 3;
    const Source source{std::as_bytes(std::span(data, size)), {{0, &specialisation}}};
    const bool isContainer = size > 0 && (data[0] == 0x7f || data[0] == '!');
    const std::unique_ptr<Module> module =
        isContainer ? zesimKernelLibrary()->load(source.spirv, {}) : zesimKernelLibrary()->build({&source, 1}, {});
    if (std::ranges::any_of(module->variables(),
                            [](const Variable& variable) { return variable.size > largestPlaced; }))
      return 0;
    std::vector<std::vector<std::byte>> memory;
    std::vector<Window> windows;
    for (const Variable& variable : module->variables()) {
      const auto address = reinterpret_cast<uintptr_t>(memory.emplace_back(variable.size).data());
      windows.push_back({address, address + variable.size});
    }
    module->place(windows);
    module->unresolved();
    for (const std::string& name : module->kernelNames()) {
      const std::shared_ptr<Kernel> kernel = module->kernel(name);
      if (compiles)
        kernel->compile({size % 8 == 0 ? 16U : 1U, 1, 1}, {});
    }
  } catch (const BuildError&) { // NOLINT(bugprone-empty-catch): this is how bad input should end
  }
  return 0;
}
