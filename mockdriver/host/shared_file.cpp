#include "mockdriver/host/shared_file.h"

#include "mockdriver/host/identity.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace zesim::host {
namespace {

constexpr uint64_t magic = 0x3330'6d69'7365'7a00;

/// Tells a lack of resources from a file that is not there.
int unlessExhausted(int fd) {
  if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
    throw std::bad_alloc();
  return fd;
}

int duplicateOf(int fd) {
  const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (copy < 0 && errno == EINVAL) // the limit is 0
    throw std::bad_alloc();
  return unlessExhausted(copy);
}

bool leadsTo(int fd, uint64_t inode) {
  struct stat status{};
  return fstat(fd, &status) == 0 && (inode == 0 || status.st_ino == inode);
}

/// A new descriptor for the file, or -1.
int reopen(const FileReference& reference) {
  if (leadsTo(reference.fd, reference.inode))
    return duplicateOf(reference.fd);
  struct stat status{};
  const std::string path = fmt::format("/proc/{}/fd/{}", reference.owner, reference.ownersFd);
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == reference.inode)
    return unlessExhausted(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  return -1;
}

__attribute__((no_sanitize("address", "thread"))) bool isBlank(const std::byte* page) {
  const auto* words = reinterpret_cast<const uint64_t*>(page);
  for (size_t i = 0; i < pageSize / sizeof *words; i += 4)
    if ((words[i] | words[i + 1] | words[i + 2] | words[i + 3]) != 0)
      return false;
  return true;
}

} // namespace

FileReference FileReference::to(int fd) {
  struct stat status{};
  fstat(fd, &status);
  return {.fd = fd, .owner = getpid(), .ownersFd = fd, .inode = status.st_ino};
}

bool FileReference::hasOwnDescriptor() const {
  return (owner != getpid() || fd != ownersFd) && leadsTo(fd, inode);
}

SharedFile::SharedFile(int fd, uint64_t fileSize, uint64_t inode)
    : fd_(fd), fileSize_(fileSize), inode_(inode),
      mapping_(static_cast<std::byte*>(mmap(nullptr, fileSize, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0))) {
  if (mapping_ == MAP_FAILED) {
    close(fd);
    throw std::bad_alloc();
  }
}

SharedFile::~SharedFile() {
  munmap(mapping_, fileSize_);
  close(fd_);
  if (lent_ >= 0 && leadsTo(lent_, inode_))
    close(lent_);
}

std::shared_ptr<SharedFile> SharedFile::create(Holds holds, uint64_t size, uint64_t capacity) {
  const uint64_t fileSize = capacity + pageSize;
  const int fd = memfd_create("zesim", MFD_CLOEXEC);
  if (fd < 0)
    throw std::bad_alloc();
  struct stat status{};
  if (ftruncate(fd, static_cast<off_t>(fileSize)) != 0 || fstat(fd, &status) != 0) {
    close(fd);
    throw std::bad_alloc();
  }
  auto file = std::make_shared<SharedFile>(fd, fileSize, status.st_ino);
  file->header().magic = magic;
  file->header().holds = holds;
  file->header().size = size;
  thisProcess().describe().copy(file->header().maker, sizeof(Header::maker) - 1);
  return file;
}

std::shared_ptr<SharedFile> SharedFile::open(const FileReference& reference) {
  const int fd = reopen(reference);
  if (fd < 0)
    return nullptr;
  struct stat status{};
  uint64_t found = 0;
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
      pread(fd, &found, sizeof found, status.st_size - static_cast<off_t>(pageSize)) != sizeof found ||
      found != magic) {
    close(fd);
    return nullptr;
  }
  return std::make_shared<SharedFile>(fd, static_cast<uint64_t>(status.st_size), status.st_ino);
}

FileReference SharedFile::reference() const {
  const int fd = lent_ >= 0 && leadsTo(lent_, inode_) ? lent_ : fd_;
  return {.fd = fd, .owner = getpid(), .ownersFd = fd, .inode = inode_};
}

int SharedFile::lend() {
  if (lent_ >= 0 && leadsTo(lent_, inode_))
    return lent_;
  const int copy = duplicateOf(fd_);
  if (copy < 0)
    throw std::runtime_error("the program has closed the descriptor of an IPC handle");
  // Handles that are out already name the first descriptor.
  return lent_ = lent_ < 0 ? std::exchange(fd_, copy) : copy;
}

void SharedFile::mapAt(void* address, uint64_t size, uint64_t offset, Permission permission) const {
  if (mmap(address, size, protectionOf(permission), MAP_FIXED | MAP_SHARED, fd_, static_cast<off_t>(offset)) ==
      MAP_FAILED)
    throw std::bad_alloc();
}

// The system calls are made directly: a sanitizer would take this for a race with the threads that use the pages.
void SharedFile::takeOver(std::byte* pages, uint64_t size) const {
  for (uint64_t offset = 0; offset < size;) {
    uint64_t end = offset;
    while (end < size && !isBlank(pages + end))
      end += pageSize;
    while (offset < end) {
      const long written = syscall(SYS_pwrite64, fd_, pages + offset, end - offset, offset);
      if (written <= 0)
        throw std::bad_alloc();
      offset += static_cast<uint64_t>(written);
    }
    offset += pageSize; // a blank page stays free of cost
  }
  if (syscall(SYS_mmap, pages, size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED, fd_, 0L) == -1)
    throw std::bad_alloc();
}

} // namespace zesim::host
