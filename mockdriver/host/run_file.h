#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace zesim::host {

/// A mapped file that the processes of a run share. It starts as zeros and only grows. It holds no descriptor, which
/// the program around the driver could close or reuse.
///
/// It also has numbered seats. A process keeps its seat until it ends in any way or calls exec, and a forked child does
/// not inherit it. So the seats tell who lives, with no daemon and nothing to clean up.
class RunFile {
public:
  /// Creates the file if need be. The first `size` of the `limit` mapped bytes can be used. Throws std::system_error.
  RunFile(std::string path, size_t size, size_t limit);
  ~RunFile();
  RunFile(const RunFile&) = delete;
  RunFile& operator=(const RunFile&) = delete;

  const std::string& path() const { return path_; }
  std::byte* data() const { return data_; }

  /// In the child of a fork, which has no seat.
  void forked() { anchor_ = nullptr; }

  /// The file, opened for a moment. If that failed, every seat seems taken, and `grow` and `take` throw
  /// std::system_error.
  class Visit {
  public:
    explicit Visit(const RunFile& file);
    ~Visit();
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    void grow(size_t size) const;
    bool isTaken(uint32_t seat) const;
    /// If the seat is free, keeps it so until the visit ends. Any number of visitors can do that at once.
    bool holdFree(uint32_t seat) const;
    /// Takes the seat until the visit ends, if it is free and nobody holds it so.
    bool take(uint32_t seat) const;
    void leave(uint32_t seat) const;

  private:
    friend class RunFile;

    [[noreturn]] void fail(int error) const;
    bool lock(uint32_t seat, short type) const;

    const RunFile& file_;
    int fd_, openError_;
  };

  /// Keeps the seat that the visit has taken, for as long as this object and process live. Throws std::system_error.
  void stay(const Visit& visit);

private:
  std::string path_;
  size_t limit_;
  uint64_t inode_ = 0;
  std::byte* data_ = nullptr;
  void* anchor_ = nullptr; ///< a mapping that alone keeps the seat's open file, and so its lock
};

} // namespace zesim::host
