#include "mockdriver/report/journal_writer.h"

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <fcntl.h>
#include <system_error>
#include <unistd.h>

namespace zesim::report {
namespace {

using journal::Kind;
using journal::RecordHeader;

constexpr size_t firstSize = sizeof(journal::Header) + 4096;

void put(std::string& out, uint64_t number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void put(std::string& out, std::string_view text) {
  put(out, text.size());
  out += text;
}

template <class... Fields>
std::string encode(const Fields&... fields) {
  std::string out;
  (put(out, fields), ...);
  return out;
}

/// Names sort in the order in which the processes started.
std::string createFile(const std::string& directory) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  std::string path = fmt::format("{}/{}{:020}-XXXXXX", directory, journal::filePrefix, now);
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0)
    throw std::system_error(errno, std::generic_category(), directory);
  close(descriptor);
  return path;
}

} // namespace

JournalWriter::JournalWriter(const std::string& directory)
    : control_(fmt::format("{}/{}", directory, journal::controlFile), 1), path_(createFile(directory)),
      front_(path_, sizeof(journal::Header)), whole_(std::make_unique<host::MappedFile>(path_, firstSize)) {
  header().magic = journal::magic;
}

bool JournalWriter::timeIsUp() const {
  return __atomic_load_n(control_.data(), __ATOMIC_RELAXED) != 0;
}

std::optional<size_t> JournalWriter::append(Kind kind, std::string_view fields, uint64_t count) {
  const size_t size = (sizeof(RecordHeader) + fields.size() + 7) / 8 * 8;
  if (end_ + size > whole_->size()) {
    try {
      whole_ = std::make_unique<host::MappedFile>(path_, 2 * (end_ + size));
    } catch (const std::system_error&) {
      header().incomplete = 1; // the command makes this an error of the run
      return std::nullopt;
    }
  }
  auto* record = reinterpret_cast<RecordHeader*>(whole_->data() + end_);
  record->kind = kind;
  record->count = count;
  std::memcpy(whole_->data() + end_ + sizeof *record, fields.data(), fields.size());
  __atomic_store_n(&record->size, static_cast<uint32_t>(size), __ATOMIC_RELEASE);
  end_ += size;
  return end_ - size;
}

std::optional<size_t> JournalWriter::finding(const Finding& finding) {
  std::string fields = encode(static_cast<uint64_t>(finding.rule), finding.message, finding.cause);
  put(fields, finding.notes.size());
  for (const Note& note : finding.notes)
    fields += encode(note.label, note.text);
  put(fields, finding.functions.size());
  for (const std::string& function : finding.functions)
    put(fields, function);
  return append(Kind::Finding, fields, finding.count);
}

void JournalWriter::repeated(size_t position) {
  ++reinterpret_cast<RecordHeader*>(whole_->data() + position)->count;
}

void JournalWriter::started() {
  append(Kind::Started, encode(program_invocation_short_name));
}

void JournalWriter::failure(std::string_view message) {
  uint64_t none = 0;
  const uint64_t size = std::min(message.size(), sizeof header().failure);
  if (std::atomic_ref(header().failureSize).compare_exchange_strong(none, size))
    message.copy(header().failure, size);
}

void JournalWriter::suppressed(size_t entry) {
  append(Kind::Suppressed, encode(entry));
}

void JournalWriter::faultFired(Function function, uint64_t nth) {
  append(Kind::FaultFired, encode(static_cast<uint64_t>(function), nth));
}

void JournalWriter::callSite(Function function, uint64_t nth, std::string_view where,
                             std::span<const std::string> callers) {
  std::string fields = encode(static_cast<uint64_t>(function), nth, where, callers.size());
  for (const std::string& caller : callers)
    put(fields, caller);
  append(Kind::CallSite, fields);
}

void JournalWriter::slice(const TraceSlice& slice) {
  std::string fields = encode(slice.id, slice.device, slice.engine, slice.name, slice.detail, slice.startNs,
                              slice.durationNs, slice.waitedFor.size());
  for (const uint64_t id : slice.waitedFor)
    put(fields, id);
  append(Kind::Slice, fields);
}

void JournalWriter::memory(std::string_view device, uint64_t timeNs, uint64_t bytesInUse) {
  append(Kind::Memory, encode(device, timeNs, bytesInUse));
}

} // namespace zesim::report
