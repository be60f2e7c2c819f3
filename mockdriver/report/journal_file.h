#pragma once

#include "mockdriver/report/journal_format.h"

#include <optional>
#include <span>

namespace zesim::report {

/// A process's way into the journal. Once it is open it needs no path, descriptor or permission, so it goes on working
/// after setuid, chroot or the closing of every descriptor, also in a forked child. Not thread-safe, apart from what
/// `header` and `state` give.
class JournalFile {
public:
  /// Throws std::runtime_error.
  explicit JournalFile(const std::string& directory);

  journal::Header& header() const { return *reinterpret_cast<journal::Header*>(steady_.data); }
  journal::State& state() const { return *state_; }
  /// Valid until the next append.
  journal::RecordHeader& record(size_t position) const {
    return *reinterpret_cast<journal::RecordHeader*>(growing_.data + position);
  }

  /// Returns the record's position. If there is no room, it marks the journal as incomplete and returns nothing.
  std::optional<size_t> append(journal::Kind kind, std::string_view fields, uint64_t count = 0);
  /// From here on, records are those of a new process. It may move `header` and `state`.
  void beginProcess();
  /// False if there was no room for it: the command then does not see `state`.
  bool hasProcess() const { return process_ != 0; }

private:
  struct Mapping {
    Mapping() = default;
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping();
    /// It may move.
    bool cover(size_t end);

    char* data = nullptr;
    size_t size = 0;
  };

  std::optional<size_t> claim(size_t size);
  bool reserve(size_t begin, size_t end);

  Mapping steady_;         ///< as far as the process's State
  Mapping growing_;        ///< as far as its last record
  size_t reservedEnd_ = 0; ///< the file has blocks from the process's last record to here
  uint64_t process_ = 0;   ///< the position of its State
  journal::State spareState_{};
  journal::State* state_ = &spareState_;
};

} // namespace zesim::report
