#include "mockdriver/kernel/jit/cache.h"

#include "mockdriver/kernel/jit/compiler.h"
#include "mockdriver/kernel/records.h"
#include "support/text.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/Threading.h>

#include <fstream>
#include <link.h>
#include <sstream>

namespace zesim::kernel {
namespace {

constexpr std::string_view magic = "zesim kernel\n";
constexpr uint64_t maxCacheBytes = 1 * GiB;

/// The notes of the file that holds this code, among which the linker has put a hash of its contents.
std::string buildIdentity() {
  std::string notes;
  const auto inspect = [](dl_phdr_info* file, size_t, void* result) {
    const auto own = reinterpret_cast<uintptr_t>(&buildIdentity);
    bool holdsThis = false;
    std::string found;
    for (const ElfW(Phdr) & segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
      const uintptr_t start = file->dlpi_addr + segment.p_vaddr;
      holdsThis |= segment.p_type == PT_LOAD && own - start < segment.p_memsz;
      if (segment.p_type == PT_NOTE)
        found.append(reinterpret_cast<const char*>(start), segment.p_memsz);
    }
    if (holdsThis)
      *static_cast<std::string*>(result) = found;
    return holdsThis ? 1 : 0;
  };
  dl_iterate_phdr(inspect, &notes);
  return notes;
}

/// It stops compiling when Code gets another field.
void forEachField(auto& code, const auto& visit) {
  auto& [width, suspends, polls, hasLoops, isQuick, cost, frameBytes, privates, sites, sourceLines, followedPointers,
         writesElsewhere, origins, object] = code;
  [&](auto&... fields) { (visit(fields), ...); }(width, suspends, polls, hasLoops, isQuick, cost, frameBytes, privates,
                                                 sites, sourceLines, followedPointers, writesElsewhere, origins,
                                                 object);
}

} // namespace

CacheEntry::CacheEntry(const std::string& directory, const std::string& identity) {
  static const std::string* const toolchain = new std::string(buildIdentity() + hostDescription());
  // llvm::pruneCache removes only files with this prefix.
  path_ = std::filesystem::path(directory) / ("llvmcache-" + digestOf(*toolchain + identity));
}

std::optional<Code> CacheEntry::read() const {
  const std::ifstream file(path_, std::ios::binary);
  if (!file)
    return std::nullopt;
  std::ostringstream contents;
  contents << file.rdbuf();
  try {
    RecordReader reader(contents.view(), magic);
    if (reader.text() != path_.filename().native())
      return std::nullopt;
    Code code;
    forEachField(code, [&](auto& field) { reader.into(field); });
    return code;
  } catch (const BuildError&) {
    return std::nullopt;
  }
}

void CacheEntry::write(const Code& code) const {
  RecordWriter writer;
  writer.text(path_.filename().native());
  forEachField(code, [&](const auto& field) { writer.value(field); });

  // Readers see the whole entry or none of it. LLVM's function for this would install signal handlers in the program.
  std::error_code error;
  std::filesystem::create_directories(path_.parent_path(), error);
  const std::string draft = fmt::format("{}.{}", path_.native(), llvm::get_threadid());
  std::ofstream(draft, std::ios::binary) << writer.seal(magic);
  std::filesystem::rename(draft, path_, error);
  if (error) {
    std::filesystem::remove(draft, error);
    return;
  }
  llvm::CachePruningPolicy policy;
  policy.MaxSizeBytes = maxCacheBytes;
  policy.MaxSizePercentageOfAvailableSpace = 0;
  llvm::pruneCache(path_.parent_path().native(), policy);
}

} // namespace zesim::kernel
