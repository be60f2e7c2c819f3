#include "mockdriver/kernel/check/footprint.h"

#include "mockdriver/kernel/scalar_type.h"

#include <bit>

namespace zesim::kernel {

void ByteSet::add(uint64_t address, uint64_t size) {
  while (size > 0) {
    if (latest_ == nullptr || latestNumber_ != address / pageBytes) {
      latestNumber_ = address / pageBytes;
      latest_ = &pages_[latestNumber_];
    }
    const uint64_t bit = address % 64;
    const uint64_t count = std::min(size, 64 - bit);
    (*latest_)[address % pageBytes / 64] |= lowBits(static_cast<unsigned>(count)) << bit;
    address += count;
    size -= count;
  }
}

void ByteSet::take(ByteSet& other) {
  pages_.merge(other.pages_);
  for (const auto& [number, page] : other.pages_) { // those that both have
    Page& own = pages_[number];
    for (size_t word = 0; word < page.size(); ++word)
      own[word] |= page[word];
  }
  other = {};
}

std::vector<Range> ByteSet::ranges() const {
  std::vector<Range> result;
  for (const auto& [number, page] : pages_) {
    for (size_t word = 0; word < page.size(); ++word) {
      for (uint64_t bits = page[word]; bits != 0;) {
        const auto start = static_cast<unsigned>(std::countr_zero(bits));
        const auto length = static_cast<unsigned>(std::countr_one(bits >> start));
        const uint64_t begin = number * pageBytes + word * 64 + start;
        if (!result.empty() && result.back().end == begin)
          result.back().end += length;
        else
          result.push_back({begin, begin + length});
        bits &= ~lowBits(start + length);
      }
    }
  }
  return result;
}

void FootprintCheck::take(FootprintCheck& other) {
  for (size_t access = 0; access < accessKinds; ++access)
    touched_[access].take(other.touched_[access]);
}

void FootprintCheck::finish(Outcome& outcome) const {
  for (size_t access = 0; access < accessKinds; ++access)
    outcome.footprint[access] = touched_[access].ranges();
}

} // namespace zesim::kernel
