#pragma once

#include "mockdriver/host/run_file.h"
#include "mockdriver/node/ledger.h"

namespace zesim::node {

/// The bytes of a ledger: a head, the cards, and a row for each process. They are plain data for which zeros mean
/// nothing yet, and each single store leaves them valid, since a writer may be killed after any.
class Book {
public:
  static constexpr uint32_t maxRows = 1024;

  struct Name {
    Tenant read() const;
    void write(const Tenant& tenant);

    std::atomic<uint64_t> pid, rankFromOne;
  };

  struct LoanEntry {
    std::atomic<ProcessId> lender; ///< written last; 0 while the entry is free
    std::atomic<uint64_t> storage; ///< 0 once it is recalled
    std::atomic<uint64_t> bytes;
    std::atomic<Place> place;
  };

  /// Its process has the seat of the same number.
  struct alignas(64) Row {
    std::atomic<ProcessId> id; ///< 0 while it is vacant
    Name name;
    std::atomic<Place> home;
    LoanEntry loans[128];
  };

  /// Of one process on one tile. It has a cache line to itself, so that ranks on different tiles never meet.
  struct alignas(64) Usage {
    std::atomic<uint64_t> bytes;
    std::atomic<uint64_t> peak; ///< the most that `bytes` has been
    std::atomic<bool> hasContext;
  };

  /// A process began to work where another, live one had done all its work. Either withdraws it by working elsewhere.
  struct Meeting {
    std::atomic<Place> place; ///< has no tiles while the entry is free
    Name names[2];
  };

  /// An empty path makes a private book with one row.
  Book(size_t cardCount, const std::string& path);

  /// Null for a private book.
  host::RunFile* file() const { return file_.get(); }

  Ledger::CardState* cards() const { return reinterpret_cast<Ledger::CardState*>(data_ + sizeof(Head)); }
  std::span<Meeting> meetings() const { return head().meetings; }
  uint32_t rowCount() const { return head().rowCount; }
  Row& row(uint32_t number) const { return *reinterpret_cast<Row*>(data_ + offsetOf(number)); }
  Usage& usage(uint32_t number, topology::CardIndex card, uint32_t tile) const {
    return reinterpret_cast<Usage*>(&row(number) + 1)[card * maxTiles + tile];
  }
  /// Over all rows, also those of the dead that are not yet swept.
  uint64_t sum(std::atomic<uint64_t> Usage::* field, topology::CardIndex card, uint32_t tile) const;

  /// Gives the calling process a vacant row, and returns its number. Throws std::runtime_error.
  uint32_t takeRow();
  static ProcessId newId(uint32_t number);
  bool lives(ProcessId process) const;
  /// Gives back what dead processes held, but for the bytes that live ones have on loan.
  void sweep() const;

private:
  struct alignas(64) Head {
    std::atomic<uint32_t> rowCount; ///< the file is long enough for these
    Meeting meetings[64];
  };
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  Head& head() const { return *reinterpret_cast<Head*>(data_); }
  size_t offsetOf(uint32_t number) const { return firstRow_ + number * rowSize_; }
  void windUp(uint32_t number, std::span<const uint32_t> live) const;

  size_t cardCount_, firstRow_, rowSize_;
  std::unique_ptr<host::RunFile> file_;
  std::vector<Line> privateBytes_;
  std::byte* data_;
};

} // namespace zesim::node
