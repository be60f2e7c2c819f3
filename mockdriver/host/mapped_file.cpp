#include "mockdriver/host/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace zesim::host {

MappedFile::MappedFile(const std::string& path, size_t size) : size_(size) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0)
    throw std::system_error(errno, std::generic_category(), path);
  // With the blocks reserved, a full disk is an error here and not a SIGBUS later.
  int error = posix_fallocate(descriptor, 0, static_cast<off_t>(size));
  if (error == 0) {
    data_ = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
    error = data_ == MAP_FAILED ? errno : 0;
  }
  close(descriptor);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), path);
}

MappedFile::~MappedFile() {
  munmap(data_, size_);
}

} // namespace zesim::host
