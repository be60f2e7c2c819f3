#include "mockdriver/host/write_hold.h"

#include "mockdriver/host/pages.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace zesim::host {
namespace {

uffdio_range rangeOf(const std::byte* pages, uint64_t size) {
  return {reinterpret_cast<uintptr_t>(pages), size};
}

/// Only a page that is present can be write-protected. Reading an untouched one maps the shared page of zeros.
__attribute__((no_sanitize("address", "thread"))) void makePresent(const volatile std::byte* pages, uint64_t size) {
  for (uint64_t offset = 0; offset < size; offset += pageSize) [[maybe_unused]]
    const std::byte first = pages[offset];
}

/// A descriptor that holds the writers of the pages until it is closed, or -1.
int protectByUserfaultfd(std::byte* pages, uint64_t size) {
  auto fd = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC));
  if (fd < 0 && errno == EPERM)
    fd = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY));
  if (fd < 0)
    return -1;
  uffdio_api api{.api = UFFD_API, .features = UFFD_FEATURE_PAGEFAULT_FLAG_WP};
  uffdio_register registration{.range = rangeOf(pages, size), .mode = UFFDIO_REGISTER_MODE_WP};
  uffdio_writeprotect protection{.range = rangeOf(pages, size), .mode = UFFDIO_WRITEPROTECT_MODE_WP};
  if (ioctl(fd, UFFDIO_API, &api) == 0 && ioctl(fd, UFFDIO_REGISTER, &registration) == 0) {
    makePresent(pages, size);
    if (ioctl(fd, UFFDIO_WRITEPROTECT, &protection) == 0)
      return fd;
  }
  close(fd);
  return -1;
}

} // namespace

WriteHold::WriteHold(std::byte* pages, uint64_t size, Means means)
    : pages_(pages), size_(size), userfaultfd_(means == Means::Best ? protectByUserfaultfd(pages, size) : -1) {
  if (userfaultfd_ >= 0)
    return;
  faults_.emplace();
  protectPages(pages, size, Permission::Read);
}

WriteHold::~WriteHold() {
  if (faults_) {
    mprotect(pages_, size_, protectionOf(Permission::ReadWrite));
    return;
  }
  // Closing would do as much, unless a child has just inherited the descriptor.
  uffdio_range range = rangeOf(pages_, size_);
  ioctl(userfaultfd_, UFFDIO_UNREGISTER, &range);
  ioctl(userfaultfd_, UFFDIO_WAKE, &range);
  close(userfaultfd_);
}

} // namespace zesim::host
