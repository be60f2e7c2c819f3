#pragma once

#include "mockdriver/topology/topology.h"

#include <atomic>
#include <memory>
#include <set>
#include <span>

namespace zesim::node {

using topology::maxTiles;

/// Some tiles of one card: what a device stands for.
struct alignas(8) Place {
  Place() = default;
  Place(topology::CardIndex card, std::span<const uint32_t> tiles) : card(card) {
    for (const uint32_t tile : tiles)
      mask |= 1U << tile;
  }

  bool has(uint32_t tile) const { return (mask >> tile & 1) != 0; }
  /// The tile's part of bytes that are spread evenly over the place.
  uint64_t shareOf(uint64_t bytes, uint32_t tile) const;
  bool operator==(const Place&) const = default;

  topology::CardIndex card = 0;
  uint32_t mask = 0; ///< a bit for each tile
};

/// Names one process among all that ever share a ledger. Never 0.
using ProcessId = uint64_t;

/// A process, as users know it.
struct Tenant {
  /// "rank 3, pid 4711"
  std::string describe() const;
  auto operator<=>(const Tenant&) const = default;

  std::optional<uint64_t> rank;
  uint64_t pid = 0;
};

Tenant thisTenant();

class Book;

/// What is true of the cards whichever process uses them. Needs the machine's lock, and must outlive its charges and
/// loans.
///
/// Processes share it through a file, with no lock between them, so one that is killed or stopped blocks nobody. Each
/// has a row that only it writes. The rows of the dead are swept when their bytes are missed.
class Ledger {
public:
  /// Processes that give the same `path` and cards share the ledger; with an empty one it is private. Throws
  /// std::runtime_error.
  explicit Ledger(const topology::Topology& topology, const std::string& path = {});
  ~Ledger();
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  ProcessId self() const { return self_; }
  /// Costs a few system calls. A private ledger knows only its own process.
  bool lives(ProcessId process) const;
  /// Of the shared file; empty if there is none.
  std::string path() const;
  /// In the child of a fork, which pays for nothing that it inherits. Another `path` than the parent's
  /// gives it another machine. If it throws, the ledger has become private.
  void forked(const std::string& path);

  /// Of all processes. Costs a system call for each.
  uint64_t bytesInUse(topology::CardIndex card, uint32_t tile) const;
  uint64_t ownBytesInUse(topology::CardIndex card, uint32_t tile) const { return own_[card].inUse[tile]; }
  uint64_t ownBytesInUse(topology::CardIndex card) const;
  uint64_t ownBytesPromised(topology::CardIndex card) const { return own_[card].promised; }

  struct User {
    Tenant tenant;
    uint64_t bytes = 0;
  };
  /// The other live processes that have memory there, or have made a context there.
  std::vector<User> otherUsers(Place place) const;
  void noteContext(Place place);
  /// This process no longer has these exported bytes, so the loans of them keep nothing if it dies.
  void recall(uint64_t storage);

  /// Copies, fills and launches that the card has started. Counted only for a card with a fault.
  uint64_t workDone(topology::CardIndex card) const { return cards_[card].workDone; }
  void countWork(Place place);

  bool isLost(topology::CardIndex card) const { return cards_[card].lost; }
  void markLost(topology::CardIndex card) { cards_[card].lost = true; }
  /// Brings the card back, and ends its fault for good.
  void reset(topology::CardIndex card);
  uint32_t resets(topology::CardIndex card) const { return cards_[card].resets; }

  /// Processes that lived at one time and ran all their work at one place.
  struct Crowd {
    Place place;
    std::set<Tenant> tenants;
  };
  std::vector<Crowd> crowds() const;
  bool hasWorked(topology::CardIndex card, uint32_t tile) const { return cards_[card].tiles[tile].worked; }
  bool hadContext(topology::CardIndex card, uint32_t tile) const { return cards_[card].tiles[tile].hadContext; }

  /// The part of the file that every process writes, by card.
  struct CardState {
    struct Tile {
      std::atomic<bool> tight; ///< the processes' peaks have once added up to more than it holds
      std::atomic<bool> worked, hadContext;
    };
    std::atomic<bool> lost;
    std::atomic<uint32_t> resets;
    std::atomic<uint64_t> workDone;
    Tile tiles[maxTiles];
  };

private:
  friend class Charge;
  friend class Loan;

  struct OwnCard {
    uint64_t tileCapacity = 0;
    bool hasFault = false;
    uint64_t inUse[maxTiles]{}; ///< with what a fork inherited, unlike the row
    uint64_t promised = 0;
  };

  void open(const std::string& path);
  void join();
  /// All or nothing.
  bool take(Place place, uint64_t bytes);
  bool takeOnTile(topology::CardIndex card, uint32_t tile, uint64_t bytes);
  void giveBack(Place place, uint64_t bytes);
  void settleAt(Place place);
  void roam();

  std::string suffix_; ///< of the file, for these cards
  std::vector<OwnCard> own_;
  std::unique_ptr<Book> book_;
  CardState* cards_ = nullptr; ///< in the book
  uint32_t row_ = 0;
  uint32_t rowsTaken_ = 0; ///< a charge or loan from an earlier row is the parent's
  ProcessId self_ = 0;
  std::optional<Place> home_; ///< where all its work has run so far
  bool roams_ = false;        ///< it has no home, and will have none
};

/// Bytes of a card's memory, which go back to the ledger when this or the process ends. They start as a promise, which
/// takes no room.
class Charge {
public:
  Charge(Ledger& ledger, Place place, uint64_t bytes);
  ~Charge();
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;

  bool isBacked() const { return backedIn_ != 0; }
  /// Turns the promise into bytes in use. False, with no change, if they do not fit.
  [[nodiscard]] bool back();
  /// Whether they would fit if the machine had no other process.
  bool fitsAlone() const;

  const Place place;
  const uint64_t bytes;

private:
  Ledger& ledger_;
  uint32_t backedIn_ = 0; ///< the ledger's `rowsTaken_` at that time
};

/// Says that this process has opened another's memory. It takes no room, but if the lender dies without freeing them,
/// the bytes stay in use until their last loan ends. A process's loans beyond 128 at a time keep nothing.
class Loan {
public:
  Loan(Ledger& ledger, ProcessId lender, uint64_t storage, Place place, uint64_t bytes);
  ~Loan();
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

private:
  Ledger& ledger_;
  uint32_t takenIn_;
  std::atomic<ProcessId>* lender_ = nullptr; ///< in the book
};

} // namespace zesim::node
