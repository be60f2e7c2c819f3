#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace zesim::kernel {

/// Cells of 64 bits for each word of memory that a launch touches: for a plain writer, two readers and two atomic
/// updaters. They start as zeros. Any thread may use it.
class CellTable {
public:
  static constexpr uint64_t wordBytes = 4, pageBytes = 4096, chunkBytes = 256 * pageBytes;
  using Cells = std::array<uint64_t, pageBytes / wordBytes>;
  enum Role { Writer, Reader, OtherReader, Updater, OtherUpdater, roleCount };
  /// Each is null until it is needed.
  using Page = std::array<std::atomic<Cells*>, roleCount>;
  using Chunk = std::array<Page, chunkBytes / pageBytes>;

  CellTable() = default;
  ~CellTable() { clear(); }
  CellTable(const CellTable&) = delete;
  CellTable& operator=(const CellTable&) = delete;

  /// Takes a lock, so callers remember the answer.
  Chunk& chunkAt(uint64_t address);
  Cells& need(Page& page, Role role) {
    Cells* cells = page[role].load(std::memory_order_acquire);
    return cells != nullptr ? *cells : add(page, role);
  }
  /// Nobody may be using it. The cells are kept for later launches, since fresh pages cost more than all the checks.
  void clear();

private:
  Cells& add(Page& page, Role role);

  std::mutex mutex_;
  std::unordered_map<uint64_t, Chunk> chunks_;
  std::vector<std::unique_ptr<Cells>> cells_;
};

} // namespace zesim::kernel
