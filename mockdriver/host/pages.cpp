#include "mockdriver/host/pages.h"

#include "mockdriver/host/page_guards.h"

#include "support/text.h"

#include <linux/mman.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <vector>

namespace zesim::host {
namespace {

using base::Range;

constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
/// For a larger range, the list of mappings is quicker than a visit to each page, and touches none.
constexpr uint64_t largestPopulated = 16 * MiB;

/// Has the kernel fault the pages in as an access would, but with an error number in place of a signal.
int populate(Range range, Permission needed) {
  const uintptr_t first = range.begin / pageSize * pageSize;
  const int advice = needed == Permission::ReadWrite ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
  return madvise(reinterpret_cast<void*>(first), range.end - first, advice) == 0 ? 0 : errno;
}

bool canPopulate() {
  const char known = 0;
  return populate(base::rangeAt(&known, 1), Permission::Read) == 0;
}

struct Mapping {
  Range range;
  Permission permission;
  bool isShared;
};

/// Ascending; they may overlap if another thread changes them meanwhile. Empty without /proc or a free descriptor.
std::vector<Mapping> listMappings() {
  std::vector<Mapping> mappings;
  const auto close = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen("/proc/thread-self/maps", "re"), close);
  Range range;
  char flags[5] = {}; // "rw-p"
  while (file && std::fscanf(file.get(), "%lx-%lx %4s%*[^\n]", &range.begin, &range.end, flags) == 3) {
    const Permission ifNotWritable = flags[0] == 'r' ? Permission::Read : Permission::None;
    mappings.push_back({range, flags[1] == 'w' ? Permission::ReadWrite : ifNotWritable, flags[3] == 's'});
  }
  return mappings;
}

Range runAround(const std::vector<Mapping>& mappings, uintptr_t address, Permission needed) {
  Range run;
  for (const Mapping& mapping : mappings) {
    if (mapping.permission < needed)
      continue;
    if (mapping.range.begin <= run.end)
      run.end = std::max(run.end, mapping.range.end);
    else if (run.contains(address))
      break;
    else
      run = mapping.range;
  }
  return run.contains(address) ? run : Range{};
}

/// For when the list of mappings cannot be read. A kernel that cannot populate either leaves no way to know.
PageState probe(Range range, Permission needed) {
  const int error = populate(range, needed);
  if (error == 0 || !canPopulate())
    return PageState::Usable;
  return error == EINVAL ? PageState::Forbidden : PageState::Unmapped;
}

} // namespace

int protectionOf(Permission permission) {
  return permission == Permission::None ? PROT_NONE : PROT_READ | (permission == Permission::Read ? 0 : PROT_WRITE);
}

std::byte* reservePages(uint64_t size, uint64_t alignment, Permission permission) {
  void* mapped = mmap(nullptr, size + alignment, protectionOf(permission), anonymous, -1, 0);
  if (mapped == MAP_FAILED)
    return nullptr;
  auto* start = static_cast<std::byte*>(mapped);
  const uint64_t head = -reinterpret_cast<uintptr_t>(start) % alignment;
  if (head != 0)
    munmap(start, head);
  munmap(start + head + size, alignment - head);
  return start + head;
}

void releasePages(void* address, uint64_t size) {
  munmap(address, size);
}

void discardPages(void* address, uint64_t size) {
  madvise(address, size, MADV_DONTNEED);
}

bool resetPages(void* address, uint64_t size, Permission permission) {
  return mmap(address, size, protectionOf(permission), anonymous | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void protectPages(void* address, uint64_t size, Permission permission) {
  if (mprotect(address, size, protectionOf(permission)) != 0)
    throw std::bad_alloc();
}

PageState checkPages(Range range, Permission needed) {
  liftGuards(range);
  if (range.size() <= largestPopulated) {
    const int error = populate(range, needed);
    if (error == 0)
      return PageState::Usable;
    if (error == EFAULT) // past the end of a mapped file
      return PageState::Unmapped;
  }
  const std::vector<Mapping> mappings = listMappings();
  if (mappings.empty())
    return probe(range, needed);
  if (!runAround(mappings, range.begin, Permission::None).covers(range))
    return PageState::Unmapped;
  return runAround(mappings, range.begin, needed).covers(range) ? PageState::Usable : PageState::Forbidden;
}

Range usablePagesAround(uintptr_t address, Permission needed) {
  if (const std::vector<Mapping> mappings = listMappings(); !mappings.empty())
    return runAround(mappings, address, needed);
  const Range page = base::rangeAt(reinterpret_cast<void*>(address / pageSize * pageSize), pageSize);
  return populate(page, needed) == 0 ? page : Range{};
}

bool mayBeShared(Range range) {
  const std::vector<Mapping> mappings = listMappings();
  return mappings.empty() || std::ranges::any_of(mappings, [&](const Mapping& mapping) {
           return mapping.isShared && mapping.range.overlaps(range);
         });
}

} // namespace zesim::host
