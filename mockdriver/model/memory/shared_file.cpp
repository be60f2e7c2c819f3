#include "mockdriver/model/memory/shared_file.h"

#include "mockdriver/model/memory/virtual_memory.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace zesim::model {
namespace {

constexpr uint64_t magic = 0x3130'6d69'7365'7a00;

} // namespace

SharedFile::SharedFile(int fd, uint64_t fileSize, ino_t inode)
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
}

std::shared_ptr<SharedFile> SharedFile::create(Holds holds, uint64_t size) {
  const uint64_t fileSize = roundUp(size, virtualPageSize(size)) + hostPageSize;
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
  return file;
}

std::shared_ptr<SharedFile> SharedFile::adopt(int fd) {
  if (fd < 0)
    return nullptr;
  struct stat status{};
  uint64_t found = 0;
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
      pread(fd, &found, sizeof found, status.st_size - static_cast<off_t>(hostPageSize)) != sizeof found ||
      found != magic) {
    close(fd);
    return nullptr;
  }
  return std::make_shared<SharedFile>(fd, static_cast<uint64_t>(status.st_size), status.st_ino);
}

void SharedFile::mapAt(void* address, uint64_t size, uint64_t offset, int protection) const {
  remap(address, roundUp(size, hostPageSize), protection, fd_, offset);
}

} // namespace zesim::model
