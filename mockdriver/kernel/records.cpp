#include "mockdriver/kernel/records.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/xxhash.h>

namespace zesim::kernel {
namespace {

constexpr size_t digestLength = 32;

} // namespace

std::string digestOf(std::string_view bytes) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

RecordReader::RecordReader(std::string_view sealed, std::string_view magic) : rest_(sealed) {
  if (!sealed.starts_with(magic))
    invalid("the binary is not an ELF file, an archive, or one that this simulator made");
  take(magic.size());
  const std::string_view digest = take(digestLength);
  if (digest != digestOf(rest_))
    invalid("the binary is damaged: its checksum does not match");
}

std::string_view RecordReader::take(uint64_t size) {
  if (size > rest_.size())
    invalid("the binary is truncated");
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

} // namespace zesim::kernel
