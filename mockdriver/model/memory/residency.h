#pragma once

#include "mockdriver/model/memory/allocation.h"

namespace zesim::model {

/// Which cards hold which memory because the program asked. It is a flag for each pair, not a count.
class Residency {
public:
  explicit Residency(Core& core) : core_(core) {}

  /// Makes resident without judging whether the card reaches the memory.
  void hold(Allocation& allocation, const Card& card);
  void drop(Allocation& allocation, const Card& card);
  void dropEverywhere(Allocation& allocation);

  /// Device memory is on its own card without being asked for.
  static bool isResident(const Allocation& allocation, const Card& card) {
    return allocation.resident.test(card.index) || allocation.owner() == &card;
  }

private:
  Core& core_;
  uint64_t hostBytesForPeers_ = 0; ///< what peer residency takes under the host-budget quirk
};

/// The program's requests, for the allocation or the mappings that the range lies in.
void makeResident(Memory& memory, Context& context, Device& device, Range range);
void evict(Memory& memory, Context& context, Device& device, Range range);

} // namespace zesim::model
