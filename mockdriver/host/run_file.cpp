#include "mockdriver/host/run_file.h"

#include "mockdriver/host/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

// A seat is a lock on one byte that belongs to an open file. A lock that belongs to the process would end when the
// program closed any descriptor of the file, and kill(pid, 0) takes a zombie or a reused id for the process.
namespace zesim::host {
namespace {

uint64_t inodeOf(int fd) {
  struct stat status{};
  fstat(fd, &status);
  return status.st_ino;
}

} // namespace

RunFile::RunFile(std::string path, size_t size, size_t limit) : path_(std::move(path)), limit_(limit) {
  const Visit visit(*this);
  visit.grow(size);
  inode_ = inodeOf(visit.fd_);
  fchmod(visit.fd_, 0666); // a process of the run may be another user's; the folder keeps strangers out
  void* mapped = mmap(nullptr, limit, PROT_READ | PROT_WRITE, MAP_SHARED, visit.fd_, 0);
  if (mapped == MAP_FAILED)
    visit.fail(errno);
  data_ = static_cast<std::byte*>(mapped);
}

RunFile::~RunFile() {
  munmap(data_, limit_);
  if (anchor_)
    munmap(anchor_, pageSize);
}

void RunFile::stay(const Visit& visit) {
  void* anchor = mmap(nullptr, pageSize, PROT_NONE, MAP_SHARED, visit.fd_, 0);
  if (anchor == MAP_FAILED)
    visit.fail(errno);
  anchor_ = anchor;
  if (madvise(anchor, pageSize, MADV_DONTFORK) != 0)
    visit.fail(errno);
}

RunFile::Visit::Visit(const RunFile& file)
    : file_(file), fd_(open(file.path_.c_str(), O_RDWR | O_CLOEXEC)), openError_(errno) {
  // In a sticky folder, Linux refuses O_CREAT on another user's file.
  if (fd_ < 0 && openError_ == ENOENT && !file.data_) {
    fd_ = open(file.path_.c_str(), O_RDWR | O_CLOEXEC | O_CREAT, 0666);
    openError_ = errno;
  }
  if (fd_ >= 0 && file.data_ && inodeOf(fd_) != file.inode_) { // the program removed it, and all seats would seem free
    close(std::exchange(fd_, -1));
    openError_ = ENOENT;
  }
}

RunFile::Visit::~Visit() {
  if (fd_ >= 0)
    close(fd_);
}

void RunFile::Visit::fail(int error) const {
  throw std::system_error(fd_ < 0 ? openError_ : error, std::generic_category(), file_.path_);
}

void RunFile::Visit::grow(size_t size) const {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) // or SIGXFSZ would end the program
    fail(EFBIG);
  // With the blocks reserved, a full disk is an error here and not a SIGBUS later.
  int error = EINTR;
  while (error == EINTR)
    error = posix_fallocate(fd_, 0, static_cast<off_t>(size));
  if (error != 0)
    fail(error);
}

bool RunFile::Visit::lock(uint32_t seat, short type) const {
  struct flock request{.l_type = type, .l_whence = SEEK_SET, .l_start = seat, .l_len = 1};
  return fcntl(fd_, F_OFD_SETLK, &request) == 0;
}

bool RunFile::Visit::isTaken(uint32_t seat) const {
  struct flock request{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = seat, .l_len = 1};
  return fcntl(fd_, F_OFD_GETLK, &request) != 0 || request.l_type != F_UNLCK;
}

bool RunFile::Visit::holdFree(uint32_t seat) const {
  return lock(seat, F_RDLCK);
}

bool RunFile::Visit::take(uint32_t seat) const {
  const bool taken = lock(seat, F_WRLCK);
  if (!taken && errno != EAGAIN && errno != EACCES)
    fail(errno);
  return taken;
}

void RunFile::Visit::leave(uint32_t seat) const {
  lock(seat, F_UNLCK);
}

} // namespace zesim::host
