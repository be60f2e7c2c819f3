#pragma once

#include "mockdriver/base/definedness.h"
#include "mockdriver/kernel/check/check_list.h"
#include "mockdriver/kernel/check/item_races.h"
#include "mockdriver/kernel/run/launcher.h"
#include "mockdriver/kernel/run/numbers.h"

#include <csetjmp>
#include <deque>
#include <exception>
#include <mutex>

namespace zesim::kernel {

/// The part of a Run that only Check::Strict needs.
struct Watch {
  CellTable cells;
  Releases releases;
  std::vector<uint64_t> writtenPointers; ///< the values of the FollowedPointers that are
  std::atomic<bool> hasRace = false, hasUse = false;
  /// By address, the values computed from undefined bits that now stand in the host's memory. Under Run::mutex.
  std::map<uint64_t, Fault> escapes;
  std::atomic<size_t> escapeCount = 0;
};

/// What the threads of one launch share. Work-groups are numbered with x varying fastest.
struct Run {
  static constexpr uint64_t noGroup = UINT64_MAX;

  const Executable& executable;
  const Launch& launch;
  const uint64_t groups;
  const uint64_t threads;
  const Upgrade* const upgrade;
  std::atomic<uint64_t> nextGroup = 0;
  std::atomic<uint64_t> faultedGroup = noGroup; ///< the lowest so far; written under the mutex
  std::atomic<uint64_t> gridArrivals = 0;
  std::atomic<uint64_t> printedBytes = 0;

  std::mutex mutex;           ///< guards the rest
  std::optional<Fault> fault; ///< of faultedGroup
  struct Noted {
    uint64_t group;
    Fault fault;
  };
  std::map<Fault::Kind, Noted> noted; ///< by the checks, in the lowest work-group
  std::exception_ptr failure;
  std::map<uint64_t, std::string> printed;
  CheckList checks;
  std::unique_ptr<Watch> watch; ///< null without Check::Strict

  /// Ends the launch with the exception that is being handled.
  void fail() {
    const std::lock_guard lock(mutex);
    failure = std::current_exception();
    faultedGroup = 0;
  }
};

/// The memory and services of one work-group at a time. It is reused for many, and for many launches.
class Group : private GroupState {
public:
  enum class Progress { Ended, Waiting };

  /// The executable is the run's, or an upgrade of it.
  void join(Run& run, const Executable& executable);
  void start(uint64_t number);
  /// Runs until the work-group has ended or faulted, or has polled for a while in vain.
  Progress advance();
  /// Hands over what was recorded for the launch.
  void leave();
  uint64_t storageBytes() const { return storageBytes_; }
  uint64_t bytesPerBatch() const { return bytesInUse_ / batches_.size() + sizeof(Batch); }

private:
  /// Leaves a service, and with it the work-group.
  struct Denied {
    Fault fault;
    unsigned lane = 0;
  };

  using Spans = std::vector<std::span<std::byte>>;
  static void readSpans(const Spans& spans, std::byte* to);
  static void writeSpans(const Spans& spans, const std::byte* from);
  static bool covers(const Window& window, uint64_t address, uint64_t size) {
    return address >= window.begin && address < window.end && size <= window.end - address;
  }

  // group.cpp
  void arrangeBatches();
  void arrangeMemory();
  Progress runPasses();
  uint64_t localIdOf(const Batch& batch) const {
    return batch.localId[0] + groupSize[0] * (batch.localId[1] + groupSize[1] * batch.localId[2]);
  }
  uint64_t itemCount() const { return groupSize[0] * groupSize[1] * groupSize[2]; }

  // divergence.cpp
  void noteMissedBarrier();
  void noteDivergence(const Lanes& lanes);

  // services.cpp
  static void serveCall(GroupState* state, const Batch* batch, uint32_t index, uint32_t mask, uint64_t first) noexcept;
  void serveSite(uint32_t index, const Lanes& lanes);
  WorkItem workItem(uint64_t group, uint64_t localId, uint32_t sourceLine) const;
  /// Adds the work-item and the source line, for a lane of the call that is being served.
  Fault located(Fault fault, unsigned lane) const;
  /// For a fault that ends the launch.
  void stop(Fault fault, unsigned lane);
  /// For one that does not.
  void note(Fault fault, unsigned lane);
  void collect(const Site& site, const Lanes& lanes);
  uint64_t gridBarrier(uint64_t ticket, unsigned lane);
  void print(const Site& site, const Lanes& lanes, unsigned lane);
  void noteStrayShuffle(const Lanes& lanes);
  [[noreturn]] void failCall(const Lanes& lanes, unsigned lane);
  [[noreturn]] void failAssertion(const Lanes& lanes, unsigned lane);

  // images.cpp
  uint64_t serveImage(const Site& site, const Lanes& lanes, unsigned lane);
  const Image& imageOf(uint64_t id, Access access, unsigned lane);
  void transferPixel(uint64_t address, std::span<std::byte> pixel, Access access, unsigned lane);
  void noteOutsideImage(const Image& image, const std::array<double, 3>& place, Access access, unsigned lane);

  // accesses.cpp
  Window findWindow(uint64_t address, uint64_t size, Access access);
  /// The spare bytes after the local object at the address, which a GPU has too.
  Window paddingAt(uint64_t address);
  /// The lane's copy of the private variable at the address; empty if there is no such variable.
  Window ownCopyAt(uint64_t address, unsigned lane) const;
  [[noreturn]] void deny(uint64_t address, uint64_t size, Access access, unsigned lane);
  void check(uint64_t address, uint64_t size, Access access, unsigned lane);
  /// Where the host finds the bytes; null unless one window holds them all. `window` caches the latest answer.
  std::byte* tryReach(Window& window, uint64_t address, uint64_t size, Access access, unsigned lane);
  /// The same, but it throws Denied.
  std::byte* reach(Window& window, uint64_t address, uint64_t size, Access access, unsigned lane);
  std::byte* tryReachChecked(Window& window, const Stretch& stretch);
  /// For bytes that may run on from one window into the next, as over the mappings of a reservation, or into the
  /// padding of local memory. Throws Denied.
  Spans reachInSpans(uint64_t address, uint64_t size, Access access, unsigned lane);
  template <size_t bytes>
  void transfer(uint32_t index, const Lanes& lanes);
  void transferAnySize(uint32_t index, const Lanes& lanes);
  void stageBundle(uint32_t index, const Lanes& lanes);
  void copy(uint64_t target, uint64_t source, uint64_t size, unsigned lane);
  void fill(uint64_t target, uint64_t byte, uint64_t size, unsigned lane);
  std::string readString(uint64_t address, unsigned lane);

  // atomics.cpp
  void atomic(uint32_t index, const Lanes& lanes);
  template <typename Word>
  void atomicOn(uint32_t index, const Lanes& lanes, const auto& update);

  // watching.cpp
  /// Bytes in transit, with their undefined bits and an origin for every `originBytes`.
  struct Parcel {
    std::byte* data;
    uint8_t* undefined;
    base::Origin* origins;
    uint64_t originBytes;
  };
  void joinWatch();
  void startWatch();
  void watchAccess(uint32_t index, uint32_t mask, uint64_t* values);
  bool loadAtOnce(uint32_t index, uint32_t mask, uint64_t* values);
  void watchAnyAccess(uint32_t index, uint32_t mask, uint64_t* values);
  void watchAtomic(uint32_t index, const Lanes& lanes);
  void watchCopy(uint64_t target, std::optional<uint64_t> source, uint64_t byte, uint64_t size, unsigned lane);
  /// For at most 16 bytes that count as defined, such as a pixel.
  void watchTransfer(Window& window, uint64_t address, std::span<std::byte> data, Access access, unsigned lane);
  /// The parcel must start defined.
  void fetch(Window& window, const Stretch& stretch, const Parcel& parcel);
  static void fetchUndefined(base::Definedness& definedness, const std::byte* host, uint64_t size,
                             const Parcel& parcel);
  void fetchWithoutWindow(const Stretch& stretch, const Parcel& parcel);
  void deposit(Window& window, const Stretch& stretch, const Parcel& parcel);
  void depositUndefined(const Window& window, const Stretch& stretch, const Parcel& parcel);
  /// Where the host finds the bytes; null unless one window holds them all.
  std::byte* tryReach(Window& window, const Stretch& stretch);
  /// Returns whether it looked for a race, and so made the copy: see ItemRaces::access.
  bool checkRace(const Window& window, const Stretch& stretch, std::byte* to, const std::byte* from);
  void noteRace(const Window& window, const Stretch& stretch, const ItemRaces::Race& race);
  void order(const Site& site, const Lanes& lanes);
  void use(const Site& site, const Lanes& lanes);
  /// The same origin, in a form that outlives the launch.
  base::Origin lasting(base::Origin origin);

  Run* run_ = nullptr;
  const Code* code_ = nullptr;
  PassFunction pass_ = nullptr;
  uint64_t number_ = 0;
  uint32_t skip_ = 0;       ///< for the next call of the PassFunction
  std::jmp_buf afterFault_; ///< the way out of generated code, through which nothing can unwind

  // The call that is being served.
  const Batch* batch_ = nullptr;
  uint32_t site_ = 0;

  std::vector<Batch> batches_;
  std::vector<SiteWindow> siteWindows_;
  std::vector<Window> wholeWindows_; ///< for each site, the window that its SiteWindow was cut from
  std::vector<Window> locals_;
  std::map<uint64_t, std::vector<std::byte>> paddings_; ///< of the local objects that have been overrun
  std::vector<Window> privates_;
  std::array<std::vector<Window>, accessKinds> globals_; ///< for each Access, the latest answers of the driver's
  std::unique_ptr<std::byte[]> storage_; ///< frames, local and private memory, and the rest of GroupState
  uint64_t storageBytes_ = 0;
  uint64_t bytesInUse_ = 0; ///< of the storage, by this launch

  bool hasDiverged_ = false, hasStrayShuffle_ = false, hasLeftImage_ = false; ///< only the first time counts
  std::map<uint64_t, Image> images_;                                          ///< by id
  std::array<uint64_t, 32> restOfTexels_{}; ///< for each lane, from its latest ImageRead
  CheckList checks_;

  Watch* watch_ = nullptr; ///< the run's
  std::unique_ptr<ItemRaces> races_;
  bool checksRaces_ = false;
  std::deque<base::Definedness> definedness_; ///< of the local variables, then of the private ones
  std::map<uint32_t, base::Origin> lastingOrigins_;
};

} // namespace zesim::kernel
