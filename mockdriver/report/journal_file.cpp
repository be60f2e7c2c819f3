#include "mockdriver/report/journal_file.h"

#include "mockdriver/host/pages.h"

#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <fcntl.h>
#include <linux/mman.h>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace zesim::report {
namespace {

using base::roundUp;
using host::pageSize;
using journal::Header;
using journal::RecordHeader;

} // namespace

JournalFile::Mapping::~Mapping() {
  if (data)
    munmap(data, size);
}

bool JournalFile::Mapping::cover(size_t end) {
  if (end <= size)
    return true;
  const size_t larger = roundUp(end + end / 2, pageSize);
  void* moved = mremap(data, size, larger, MREMAP_MAYMOVE);
  if (moved == MAP_FAILED)
    return false;
  data = static_cast<char*>(moved);
  size = larger;
  return true;
}

JournalFile::JournalFile(const std::string& directory) {
  const std::string path = fmt::format("{}/{}", directory, journal::fileName);
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0)
    throw std::system_error(errno, std::generic_category(), path);
  uint64_t magic = 0;
  const bool ours = read(descriptor, &magic, sizeof magic) == sizeof magic && magic == journal::magic;
  int error = 0;
  for (Mapping* mapping : {&steady_, &growing_}) {
    mapping->size = roundUp(sizeof(Header), pageSize);
    if (void* data = mmap(nullptr, mapping->size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        data != MAP_FAILED)
      mapping->data = static_cast<char*>(data);
    else
      error = errno;
  }
  close(descriptor);
  if (!ours)
    throw std::runtime_error("the program loaded a libze_sim.so from another build of zesim");
  if (error != 0)
    throw std::system_error(error, std::generic_category(), path);
  beginProcess();
}

void JournalFile::beginProcess() {
  spareState_ = {};
  state_ = &spareState_;
  process_ = 0;
  const std::optional<size_t> position = claim(sizeof(RecordHeader) + sizeof(journal::State));
  if (!position || !steady_.cover(*position + record(*position).size)) {
    std::atomic_ref(header().incomplete) = 1;
    return;
  }
  state_ = reinterpret_cast<journal::State*>(steady_.data + *position + sizeof(RecordHeader));
  record(*position).process = process_ = *position;
  std::atomic_ref(record(*position).kind).store(journal::Kind::State, std::memory_order_release);
}

std::optional<size_t> JournalFile::append(journal::Kind kind, std::string_view fields, uint64_t count) {
  const auto position = hasProcess() ? claim(roundUp(sizeof(RecordHeader) + fields.size(), 8)) : std::nullopt;
  if (!position) {
    std::atomic_ref(header().incomplete) = 1; // the command makes this an error of the run
    return std::nullopt;
  }
  RecordHeader& added = record(*position);
  added.process = process_;
  added.count = count;
  std::memcpy(&added + 1, fields.data(), fields.size());
  std::atomic_ref(added.kind).store(kind, std::memory_order_release);
  return position;
}

std::optional<size_t> JournalFile::claim(size_t size) {
  const std::atomic_ref searchFrom(header().searchFrom);
  for (size_t position = searchFrom; position % 8 == 0 && reserve(position, position + size);) {
    uint32_t taken = 0;
    if (std::atomic_ref(record(position).size).compare_exchange_strong(taken, static_cast<uint32_t>(size))) {
      searchFrom = position + size;
      return position;
    }
    position += taken;
  }
  return std::nullopt;
}

bool JournalFile::reserve(size_t begin, size_t end) {
  if (end <= reservedEnd_)
    return true;
  if (begin > end || end > header().capacity || !growing_.cover(end))
    return false;
  // With its blocks reserved, a full disk is an error here and not a SIGBUS later. Linux before 5.14 cannot do that.
  begin -= begin % pageSize;
  if (madvise(growing_.data + begin, end - begin, MADV_POPULATE_WRITE) != 0 && errno != EINVAL)
    return false;
  reservedEnd_ = std::min<size_t>(roundUp(end, pageSize), header().capacity);
  return true;
}

} // namespace zesim::report
