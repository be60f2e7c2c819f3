#pragma once

#include "mockdriver/base/range.h"

#include <cstddef>

/// The process's own pages.
namespace zesim::host {

inline constexpr uint64_t pageSize = 4096;

/// Each allows more than the one before.
enum class Permission : uint8_t { None, Read, ReadWrite };

/// The PROT_ flags of mmap.
int protectionOf(Permission permission);

/// Private pages that cost nothing until they are touched. Null if the process has no address space left.
std::byte* reservePages(uint64_t size, uint64_t alignment, Permission permission);
void releasePages(void* address, uint64_t size);
/// Returns private pages to the system. They then read as zeros.
void discardPages(void* address, uint64_t size);
/// Replaces whatever is mapped there by fresh private pages. False if the process has too many mappings.
bool resetPages(void* address, uint64_t size, Permission permission);
/// Throws std::bad_alloc if the process has too many mappings.
void protectPages(void* address, uint64_t size, Permission permission);

enum class PageState { Usable, Unmapped, Forbidden };
/// Whether every page of the range can be accessed so. A hole counts before a missing permission.
PageState checkPages(base::Range range, Permission needed);
/// A run of pages around the address that can be accessed so; empty if there is none.
base::Range usablePagesAround(uintptr_t address, Permission needed);
/// Whether other addresses might lead to some of these pages. Slow.
bool mayBeShared(base::Range range);

} // namespace zesim::host
