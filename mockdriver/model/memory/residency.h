#pragma once

#include "mockdriver/model/memory/allocation.h"
#include "mockdriver/model/objects/misuse.h"

namespace zesim::model {

/// Which cards hold which memory because the program asked. It is a flag for each pair, not a count.
class Residency {
public:
  explicit Residency(Machine& machine) : machine_(machine) {}

  void makeResident(Context& context, Device& device, Range range);
  void evict(Context& context, Device& device, Range range);
  /// Makes resident without judging whether the card reaches the memory.
  void hold(Allocation& allocation, const Card& card);
  void evictEverywhere(Allocation& allocation);

  /// Device memory is on its own card without being asked for.
  static bool isResident(const Allocation& allocation, const Card& card) {
    return allocation.resident.test(card.index) || allocation.owner() == &card;
  }

private:
  /// The allocation, or the mappings, that the range lies in. Refuses if there is none.
  std::vector<Allocation*> resolve(Context& context, Device& device, Range range);
  void drop(Allocation& allocation, const Card& card);

  Machine& machine_;
  uint64_t hostBytesForPeers_ = 0; ///< what peer residency takes under the host-budget quirk
};

} // namespace zesim::model
