#pragma once

// All inline, because the driver and the kernel library both use it and share no code.

#include "mockdriver/base/origin.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

namespace zesim::base {

/// For up to a page of undefined bits.
inline bool allDefined(const uint8_t* undefined, uint64_t size) {
  static constexpr std::array<uint8_t, 4096> none{};
  return std::memcmp(undefined, none.data(), size) == 0;
}

/// Which bits of some memory are undefined, with an origin for every four bytes. Threads may use different bytes at
/// once.
///
/// A page gets its pattern, and costs anything, only when it is first used. So whatever reads or writes the memory must
/// call this first.
class Definedness {
public:
  static constexpr uint64_t wordBytes = 4;

  /// All of it starts undefined, with that origin.
  Definedness(std::byte* data, uint64_t size, Origin own)
      : data_(data), size_(size), own_(own), entries_(static_cast<Entry*>(std::calloc(pageCount(), sizeof(Entry)))) {
    if (!entries_)
      throw std::bad_alloc();
  }

  /// Makes it as new. Nobody may be using it.
  void refresh() {
    for (uint64_t page = 0; page < pageCount(); ++page)
      entries_[page].state.store(State::Fresh, std::memory_order_relaxed);
  }
  /// Something that is not followed may write the memory from now on, so it all counts as defined.
  void abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
  }

  /// A quick test, which may say no for bytes that are defined.
  bool isSurelyDefined(const std::byte* at, uint64_t size) const {
    const auto start = static_cast<uint64_t>(at - data_);
    const Entry& entry = entries_[start / pageBytes];
    const State state = entry.state.load(std::memory_order_acquire);
    return start % pageBytes + size <= pageBytes &&
           (state == State::Defined ||
            (state == State::Mixed && allDefined(&entry.page->undefined[start % pageBytes], size)));
  }

  /// Sets the bits of `undefined`, which must start as zeros. Returns whether there are any.
  bool read(const std::byte* at, uint64_t size, uint8_t* undefined) {
    uint8_t any = 0;
    forEachPart(at, size, [&](Entry& entry, uint64_t offset, uint64_t length, uint64_t done) {
      if (const Page* page = detailOf(entry, false))
        for (uint64_t i = 0; i < length; ++i)
          any |= undefined[done + i] = page->undefined[offset + i];
    });
    return any != 0;
  }

  /// Of the first undefined byte of a value that has just been read; none if there is no such byte.
  Origin originOf(const std::byte* at, uint64_t size, const uint8_t* undefined) const {
    const uint8_t* first = std::find_if(undefined, undefined + size, [](uint8_t bits) { return bits != 0; });
    if (first == undefined + size)
      return {};
    const auto offset = static_cast<uint64_t>(at - data_ + (first - undefined));
    return entries_[offset / pageBytes].page->origins[offset % pageBytes / wordBytes];
  }

  /// Before defined bytes are written.
  void define(const std::byte* at, uint64_t size) {
    forEachPart(at, size, [&](Entry& entry, uint64_t offset, uint64_t length, uint64_t) {
      if (length == pageBytes) {
        const std::lock_guard lock(mutex_);
        entry.state = State::Defined;
      } else if (Page* page = detailOf(entry, false)) {
        std::memset(&page->undefined[offset], 0, length);
      }
    });
  }

  /// Before a value with undefined bits is written.
  void undefine(const std::byte* at, uint64_t size, const uint8_t* undefined, Origin origin) {
    forEachPart(at, size, [&](Entry& entry, uint64_t offset, uint64_t length, uint64_t done) {
      Page* page = detailOf(entry, true);
      for (uint64_t i = 0; page && i < length; ++i)
        if ((page->undefined[offset + i] = undefined[done + i]) != 0)
          page->origins[(offset + i) / wordBytes] = origin;
    });
  }

  /// Calls `visit(offset from at, bytes, undefined, origin)` for each word that has undefined bits.
  template <class Visit>
  void forEachUndefined(const std::byte* at, uint64_t size, const Visit& visit) {
    forEachPart(at, size, [&](Entry& entry, uint64_t offset, uint64_t length, uint64_t done) {
      const Page* page = detailOf(entry, false);
      for (uint64_t next = offset, end = offset + length, bytes = 0; page && next < end; next += bytes) {
        bytes = std::min(wordBytes - next % wordBytes, end - next);
        const uint8_t* undefined = &page->undefined[next];
        if (std::any_of(undefined, undefined + bytes, [](uint8_t bits) { return bits != 0; }))
          visit(done + next - offset, bytes, undefined, page->origins[next / wordBytes]);
      }
    });
  }

private:
  static constexpr uint64_t pageBytes = 4096;

  enum class State : uint8_t { Fresh, Defined, Mixed };
  struct Page {
    std::array<uint8_t, pageBytes> undefined;
    std::array<Origin, pageBytes / wordBytes> origins;
  };
  struct Entry {
    std::atomic<State> state;
    Page* page; ///< valid only while the state is Mixed
  };
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  uint64_t pageCount() const { return size_ / pageBytes + 1; }

  /// Calls `visit(entry, offset in the page, bytes, bytes before)` for each page.
  template <class Visit>
  void forEachPart(const std::byte* at, uint64_t size, const Visit& visit) {
    const auto start = static_cast<uint64_t>(at - data_);
    for (uint64_t done = 0, length = 0; done < size; done += length) {
      const uint64_t offset = (start + done) % pageBytes;
      length = std::min(pageBytes - offset, size - done);
      visit(entries_[(start + done) / pageBytes], offset, length, done);
    }
  }

  /// Null if the page is all defined, unless it is `needed`; or if the memory is abandoned.
  Page* detailOf(Entry& entry, bool needed) {
    const State state = entry.state.load(std::memory_order_acquire);
    if (abandoned_.load(std::memory_order_relaxed) || (state == State::Defined && !needed))
      return nullptr;
    return state == State::Mixed ? entry.page : makeDetail(entry);
  }

  [[gnu::noinline]] Page* makeDetail(Entry& entry) {
    const std::lock_guard lock(mutex_);
    if (abandoned_)
      return nullptr;
    if (entry.state == State::Mixed)
      return entry.page;
    if (!entry.page)
      entry.page = pages_.emplace_back(std::make_unique_for_overwrite<Page>()).get();
    const uint64_t start = static_cast<uint64_t>(&entry - entries_.get()) * pageBytes;
    const uint64_t bytes = std::min(pageBytes, size_ - start);
    std::fill_n(entry.page->undefined.begin(), bytes, entry.state == State::Fresh ? UINT8_MAX : 0);
    if (entry.state == State::Fresh) {
      std::fill_n(entry.page->origins.begin(), (bytes + wordBytes - 1) / wordBytes, own_);
      std::memset(data_ + start, freshByte, bytes);
    }
    entry.state = State::Mixed;
    return entry.page;
  }

  std::byte* const data_;
  const uint64_t size_;
  const Origin own_;
  const std::unique_ptr<Entry[], Free> entries_; ///< from calloc, so that those of untouched memory take no room
  std::atomic<bool> abandoned_ = false;
  std::mutex mutex_; ///< guards changes of state, and `pages_`
  std::vector<std::unique_ptr<Page>> pages_;
};

} // namespace zesim::base
