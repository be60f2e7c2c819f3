#include "mockdriver/report/run_journal.h"

#include "mockdriver/host/system.h"
#include "mockdriver/report/journal_format.h"
#include "support/text.h"

#include <fmt/core.h>

#include <filesystem>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace zesim::report {
namespace {

namespace fs = std::filesystem;
using journal::Header;

/// Only what is written takes space.
constexpr uint64_t mostBytes = 16 * GiB;
/// A larger size is damage.
constexpr uint64_t largestRecord = 64 * MiB;

/// Other users can pass through `parent`, but not list it.
std::string makeSecretFolder(const std::string& parent) {
  std::string path = fmt::format("{}/{:016x}{:016x}", parent, host::randomNumber(), host::randomNumber());
  fs::create_directory(path);
  fs::permissions(path, fs::perms::all);
  fs::permissions(parent, fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
  return path;
}

} // namespace

RunJournal::RunJournal()
    : directory_(makeSecretFolder(folder_.path())),
      file_(std::fopen((fs::path(directory_) / journal::fileName).c_str(), "w+e"), std::fclose), mailbox_(directory_) {
  rlimit fileSize{};
  getrlimit(RLIMIT_FSIZE, &fileSize);
  struct stat log{};
  fstat(STDERR_FILENO, &log);
  const Header header{.magic = journal::magic,
                      .capacity = std::min<uint64_t>(mostBytes, fileSize.rlim_cur),
                      .logDevice = log.st_dev,
                      .logInode = log.st_ino,
                      .searchFrom = sizeof(Header)};
  if (!file_ || std::fwrite(&header, sizeof header, 1, file_.get()) != 1 || std::fflush(file_.get()) != 0 ||
      ftruncate(fileno(file_.get()), static_cast<off_t>(header.capacity)) != 0 ||
      fchmod(fileno(file_.get()), DEFFILEMODE) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write a journal in " + folder_.path());
}

/// Zeros past the end of the file.
template <class Plain>
Plain RunJournal::readAt(size_t position) const {
  Plain value{};
  return pread(fileno(file_.get()), &value, sizeof value, static_cast<off_t>(position)) < 0 ? Plain{} : value;
}

void RunJournal::announceTimeUp() {
  const uint64_t yes = 1;
  if (pwrite(fileno(file_.get()), &yes, sizeof yes, offsetof(Header, timeIsUp)) < 0)
    failures_.emplace_back("the program could not be told that the time was up");
}

bool RunJournal::isBeingExplained() const {
  return readAt<uint64_t>(offsetof(Header, explaining)) != 0;
}

RunRecord RunJournal::read() {
  std::ranges::move(mailbox_.collect(), std::back_inserter(failures_));
  const auto header = readAt<Header>(0);
  if (header.incomplete != 0)
    failures_.emplace_back("the journal in the temporary directory ran out of space, so findings may be missing");

  // The header's own figure can lag, and the program can have overwritten any, so the records' sizes are followed.
  std::string records;
  std::fseek(file_.get(), sizeof(Header), SEEK_SET);
  for (uint32_t size = 0;
       std::fread(&size, sizeof size, 1, file_.get()) == 1 && size > sizeof size && size <= largestRecord;) {
    records.append(reinterpret_cast<const char*>(&size), sizeof size);
    const size_t start = records.size();
    records.resize(start + size - sizeof size);
    records.resize(start + std::fread(records.data() + start, 1, size - sizeof size, file_.get()));
  }
  if (header.magic != journal::magic || sizeof(Header) + records.size() < header.searchFrom)
    failures_.emplace_back(damagedJournal);
  return mergeRecords(records, failures_);
}

} // namespace zesim::report
