#include "mockdriver/kernel/check/cell_table.h"

namespace zesim::kernel {
namespace {

/// Nobody waits for the lock, which a fork could have left held.
struct Spares {
  std::mutex mutex;
  std::vector<std::unique_ptr<CellTable::Cells>> cells;
};

Spares& spares() {
  static auto* const instance = new Spares; // threads may outlive the static destructors
  return *instance;
}

std::unique_ptr<CellTable::Cells> takeCells() {
  std::unique_lock lock(spares().mutex, std::try_to_lock);
  if (!lock || spares().cells.empty())
    return std::make_unique<CellTable::Cells>();
  std::unique_ptr<CellTable::Cells> cells = std::move(spares().cells.back());
  spares().cells.pop_back();
  lock.unlock();
  cells->fill(0);
  return cells;
}

} // namespace

CellTable::Chunk& CellTable::chunkAt(uint64_t address) {
  const std::lock_guard lock(mutex_);
  return chunks_[address / chunkBytes];
}

CellTable::Cells& CellTable::add(Page& page, Role role) {
  std::unique_ptr<Cells> cells = takeCells();
  const std::lock_guard lock(mutex_);
  if (page[role] == nullptr)
    page[role] = cells.get();
  cells_.push_back(std::move(cells));
  return *page[role];
}

void CellTable::clear() {
  if (chunks_.empty())
    return;
  chunks_.clear();
  if (const std::unique_lock lock(spares().mutex, std::try_to_lock); lock)
    std::move(cells_.begin(), cells_.end(), std::back_inserter(spares().cells));
  cells_.clear();
}

} // namespace zesim::kernel
