#include "mockdriver/kernel/check/footprint.h"

#include "mockdriver/kernel/scalar_type.h"

#include <bit>

namespace zesim::kernel {

void ByteSet::keep(Range run) {
  if (run.end - run.begin >= pageBytes) {
    uint64_t& end = longRuns_[run.begin];
    end = std::max(end, run.end);
    return;
  }
  for (uint64_t address = run.begin; address < run.end;) {
    if (recent_.empty())
      recent_.resize(recentPages);
    const uint64_t number = address / pageBytes;
    Recent& recent = recent_[number % recentPages];
    if (recent.page == nullptr || recent.number != number)
      recent = {number, &pages_[number]};
    do {
      const uint64_t bit = address % 64, count = std::min(run.end - address, 64 - bit);
      (*recent.page)[address % pageBytes / 64] |= UINT64_MAX >> (64 - count) << bit;
      address += count;
    } while (address < run.end && address % pageBytes != 0);
  }
}

void ByteSet::take(ByteSet& other) {
  for (const Range& run : other.growing_)
    other.keep(run);
  for (const auto& [begin, end] : other.longRuns_)
    keep({begin, end});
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
  const auto append = [&](uint64_t begin, uint64_t end) {
    if (!result.empty() && result.back().end >= begin)
      result.back().end = std::max(result.back().end, end);
    else
      result.push_back({begin, end});
  };
  auto run = longRuns_.begin();
  const auto appendRunsUpTo = [&](uint64_t address) {
    for (; run != longRuns_.end() && run->first <= address; ++run)
      append(run->first, run->second);
  };
  for (const auto& [number, page] : pages_) {
    for (size_t word = 0; word < page.size(); ++word) {
      for (uint64_t bits = page[word]; bits != 0;) {
        const auto start = static_cast<unsigned>(std::countr_zero(bits));
        const auto length = static_cast<unsigned>(std::countr_one(bits >> start));
        const uint64_t begin = number * pageBytes + word * 64 + start;
        appendRunsUpTo(begin);
        append(begin, begin + length);
        bits &= ~lowBits(start + length);
      }
    }
  }
  appendRunsUpTo(UINT64_MAX);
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
