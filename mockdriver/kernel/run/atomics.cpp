// Atomic accesses. All are sequentially consistent, and lanes take their turns from the lowest up.

#include "mockdriver/kernel/run/combining.h"
#include "mockdriver/kernel/run/group.h"

#include <cstring>

namespace zesim::kernel {

/// `update(old, lane)` gives the word's next value.
template <typename Word>
void Group::atomicOn(uint32_t index, const Lanes& lanes, const auto& update) {
  const bool loads = static_cast<AtomicOperation>(code_->sites[index].operation) == AtomicOperation::Load;
  const Access access = loads ? Access::AtomicRead : Access::AtomicWrite;
  const uint64_t* addresses = lanes.values;
  uint64_t* results = &lanes.at(code_->sites[index].operands, 0);
  const auto updatePlainly = [=](std::byte* host, unsigned lane) {
    Word word;
    std::memcpy(&word, host, sizeof word);
    results[lane] = word;
    word = static_cast<Word>(update(word, lane));
    if (!loads)
      std::memcpy(host, &word, sizeof word);
  };

  Window window = wholeWindows_[index];
  uint32_t rest = lanes.mask;
  // A work-group stays on one thread, so its local memory needs no lock.
  if (regionOf(window.begin) == Region::Local && window.end - window.begin >= sizeof(Word)) {
    for (const uint64_t begin = window.begin, starts = window.end - begin - sizeof(Word), offset = window.offset;
         rest != 0; rest &= rest - 1) {
      const auto lane = static_cast<unsigned>(std::countr_zero(rest));
      if (addresses[lane] - begin > starts || addresses[lane] % sizeof(Word) != 0)
        break;
      updatePlainly(reinterpret_cast<std::byte*>(addresses[lane] + offset), lane);
    }
  }
  while (rest != 0) {
    const auto lane = static_cast<unsigned>(std::countr_zero(rest));
    const uint64_t address = addresses[lane];
    const bool isAligned = address % sizeof(Word) == 0;
    uint32_t served = 1U << lane;
    std::byte* host = reach(window, address, sizeof(Word), access, lane);
    if (!isAligned) { // the host's atomics need alignment too, so this is atomic only within the launch
      const std::lock_guard lock(run_->mutex);
      updatePlainly(host, lane);
    } else {
      // Neighbours that name one word all go in one exchange.
      for (unsigned next = lane + 1; next < lanes.width && ((rest >> next & 1) == 0 || addresses[next] == address);
           ++next)
        served |= rest & 1U << next;
      const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(host));
      Word seen = word.load(), after{};
      do {
        after = seen;
        Lanes{nullptr, lanes.width, served}.forEach(
            [&](unsigned each) { after = static_cast<Word>(update(results[each] = after, each)); });
      } while (!loads && !word.compare_exchange_weak(seen, after));
    }
    rest &= ~served;
  }
  wholeWindows_[index] = window;
}

void Group::atomic(uint32_t index, const Lanes& lanes) {
  const Site& site = code_->sites[index];
  const uint64_t *operand = &lanes.at(1, 0), *comparator = &lanes.at(site.operands - 1, 0);
  const auto apply = [&](const auto& update) {
    switch (site.type.bytes()) {
    case 1:
      return atomicOn<uint8_t>(index, lanes, update);
    case 2:
      return atomicOn<uint16_t>(index, lanes, update);
    case 4:
      return atomicOn<uint32_t>(index, lanes, update);
    default:
      return atomicOn<uint64_t>(index, lanes, update);
    }
  };
  if (const auto operation = static_cast<AtomicOperation>(site.operation); operation >= AtomicOperation::Load)
    return apply([=](uint64_t old, unsigned lane) {
      const bool keeps = operation == AtomicOperation::Load ||
                         (operation == AtomicOperation::CompareExchange && old != comparator[lane]);
      return keeps ? old : operand[lane];
    });
  withCombination(static_cast<Combiner>(site.operation), site.type, [&](const auto& combined) {
    apply([=](uint64_t old, unsigned lane) { return combined(old, operand[lane]); });
  });
}

} // namespace zesim::kernel
