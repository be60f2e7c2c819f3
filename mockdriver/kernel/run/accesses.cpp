// The exact check and translation of one access, for whatever generated code could not do inline.

#include "mockdriver/kernel/check/bounds.h"
#include "mockdriver/kernel/run/group.h"

#include <algorithm>
#include <cstring>

namespace zesim::kernel {
namespace {

constexpr size_t rememberedWindows = 32;

/// Intel's driver rounds a work-group's local memory up to one of a few sizes.
uint64_t roundedLocalBytes(uint64_t bytes) {
  for (const uint64_t kibibytes : {1U, 2U, 4U, 8U, 16U, 24U, 32U, 48U, 64U, 96U, 128U})
    if (bytes <= kibibytes * 1024)
      return kibibytes * 1024;
  return bytes;
}

template <typename Word>
uint64_t applyAtomically(const Site& site, std::byte* host, uint64_t operand, uint64_t comparator) {
  const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(host));
  const auto value = static_cast<Word>(operand);
  auto seen = static_cast<Word>(comparator);
  switch (static_cast<AtomicOperation>(site.operation)) {
  case AtomicOperation::Load:
    return word.load();
  case AtomicOperation::Store:
  case AtomicOperation::Exchange:
    return word.exchange(value);
  case AtomicOperation::CompareExchange:
    word.compare_exchange_strong(seen, value);
    return seen;
  }
  const auto combiner = static_cast<Combiner>(site.operation);
  if (combiner == Combiner::Add && site.type.isInteger())
    return word.fetch_add(value);
  seen = word.load(std::memory_order_relaxed);
  while (!word.compare_exchange_weak(seen, static_cast<Word>(combine(combiner, site.type, seen, value)))) {
  }
  return seen;
}

} // namespace

void Group::readPieces(const Pieces& pieces, std::byte* to) {
  for (const std::span<std::byte> piece : pieces)
    to = std::ranges::copy(piece, to).out;
}

void Group::writePieces(const Pieces& pieces, const std::byte* from) {
  for (const std::span<std::byte> piece : pieces) {
    std::memcpy(piece.data(), from, piece.size());
    from += piece.size();
  }
}

Window Group::ownCopyAt(uint64_t address, unsigned lane) const {
  if (regionOf(address) != Region::Private || objectOf(address) >= privates_.size())
    return {};
  const PrivateVariable& variable = code_->privates[objectOf(address)];
  const uint64_t begin = privates_[objectOf(address)].begin +
                         ((code_->suspends ? batch_->index * code_->width : 0) + lane) * variable.stride;
  return {begin, begin + variable.size};
}

Window Group::paddingAt(uint64_t address) {
  if (regionOf(address) != Region::Local || objectOf(address) >= locals_.size())
    return {};
  uint64_t used = 0;
  for (const Window& local : locals_)
    used += local.end - local.begin;
  std::vector<std::byte>& padding = paddings_[objectOf(address)];
  padding.resize(roundedLocalBytes(used) - used);
  const uint64_t begin = locals_[objectOf(address)].end;
  return {begin, begin + padding.size(), reinterpret_cast<uintptr_t>(padding.data()) - begin};
}

Window Group::findWindow(uint64_t address, uint64_t size, Access access) {
  if (regionOf(address) == Region::Local || regionOf(address) == Region::Private) {
    const std::vector<Window>& objects = regionOf(address) == Region::Local ? locals_ : privates_;
    return objectOf(address) < objects.size() ? objects[objectOf(address)] : Window{};
  }
  if (regionOf(address) == Region::Arguments) {
    const uint64_t begin = objectAddress(Region::Arguments, 0);
    const uint64_t readable = writes(access) ? 0 : run_->launch.arguments.size();
    return {begin, begin + readable, reinterpret_cast<uintptr_t>(arguments) - begin};
  }
  if (regionOf(address) == Region::Undefined)
    return {};
  std::vector<Window>& known = globals_[static_cast<size_t>(access)];
  for (const Window& window : known)
    if (covers(window, address, size))
      return window;
  const Window* constant = run_->executable.data.constantNear(address);
  if (constant != nullptr && writes(access))
    return {};
  const Window found = constant != nullptr ? *constant : run_->launch.memory->find(address, access);
  if (known.size() == rememberedWindows)
    known.erase(known.begin());
  known.push_back(found);
  return found;
}

void Group::deny(uint64_t address, uint64_t size, Access access, unsigned lane) {
  throw Denied{explainDenial({address, size, access}, run_->executable.data, locals_, ownCopyAt(address, lane)), lane};
}

inline void Group::check(uint64_t address, uint64_t size, Access access, unsigned lane) {
  checks_.accessed({address, size, access}, [&](Fault fault) { note(std::move(fault), lane); });
}

[[gnu::always_inline]] inline std::byte* Group::tryReach(Window& window, uint64_t address, uint64_t size, Access access,
                                                         unsigned lane) {
  if (!covers(window, address, size)) [[unlikely]] {
    window = findWindow(address, size, access);
    if (!covers(window, address, size))
      return nullptr;
  }
  if (regionOf(address) == Region::Private && !covers(ownCopyAt(address, lane), address, size)) [[unlikely]]
    deny(address, size, access, lane);
  check(address, size, access, lane);
  return reinterpret_cast<std::byte*>(address + window.offset);
}

std::byte* Group::tryReachChecked(Window& window, const Stretch& stretch) {
  return tryReach(window, stretch.address, stretch.size, stretch.access, stretch.lane);
}

inline std::byte* Group::reach(Window& window, uint64_t address, uint64_t size, Access access, unsigned lane) {
  std::byte* host = tryReach(window, address, size, access, lane);
  if (host == nullptr) [[unlikely]]
    deny(address, size, access, lane);
  return host;
}

Group::Pieces Group::reachInPieces(uint64_t address, uint64_t size, Access access, unsigned lane) {
  Pieces pieces;
  for (uint64_t done = 0; done < size; done += pieces.back().size()) {
    const uint64_t next = address + done;
    Window window = findWindow(next, 1, access);
    if (!covers(window, next, 1)) {
      window = paddingAt(next);
      if (!covers(window, next, size - done))
        deny(address, size, access, lane);
      note(explainDenial({address, size, access}, run_->executable.data, locals_, {}), lane);
    }
    pieces.emplace_back(reinterpret_cast<std::byte*>(next + window.offset), std::min(size - done, window.end - next));
  }
  check(address, size, access, lane);
  return pieces;
}

template <size_t bytes>
void Group::transfer(uint32_t index, const Lanes& lanes) {
  const Site& site = code_->sites[index];
  const Access access = site.service == Service::Store ? Access::Write : Access::Read;
  auto* data = reinterpret_cast<std::byte*>(&lanes.at(1, 0));
  const uint64_t start = lanes.values[0];
  // Most calls are for a store that lacks nothing but a full batch.
  if (const SiteWindow known = siteWindows_[index]; access == Access::Write &&
                                                    regionOf(known.begin) != Region::Private && site.stride == bytes &&
                                                    known.starts != 0) {
    uint32_t rest = lanes.mask;
    for (const uint64_t* values = site.linear ? nullptr : lanes.values; rest != 0; rest &= rest - 1) {
      const auto lane = static_cast<unsigned>(std::countr_zero(rest));
      const uint64_t address = values != nullptr ? values[lane] : start + lane * bytes;
      if (address - known.begin >= known.starts)
        break;
      std::memcpy(reinterpret_cast<std::byte*>(address + known.offset), data + lane * std::bit_ceil(bytes), bytes);
    }
    if (rest == 0)
      return;
  }
  Window window = wholeWindows_[index];
  lanes.forEach([&, site, values = lanes.values](unsigned lane) {
    const uint64_t address = site.linear ? start + lane * static_cast<uint64_t>(site.stride) : values[lane];
    std::byte* host = tryReach(window, address, bytes, access, lane);
    std::byte* slot = data + lane * std::bit_ceil(bytes);
    if (host == nullptr && access == Access::Write)
      writePieces(reachInPieces(address, bytes, access, lane), slot);
    else if (host == nullptr)
      readPieces(reachInPieces(address, bytes, access, lane), slot);
    else if (access == Access::Write)
      std::memcpy(host, slot, bytes);
    else
      std::memcpy(slot, host, bytes);
  });
  wholeWindows_[index] = window;
  // Memory that a check watches gets no window, so that every access comes here.
  const uint64_t size = window.end - window.begin;
  if (size >= site.span && !checks_.watches(window.begin) &&
      (regionOf(window.begin) != Region::Private || site.checksOwnCopy))
    siteWindows_[index] = {window.begin, size - site.span + 1, window.offset};
}

void Group::transferAnySize(uint32_t index, const Lanes& lanes) {
  static constexpr std::array bySize{&Group::transfer<1>, &Group::transfer<2>, &Group::transfer<3>,
                                     &Group::transfer<4>, &Group::transfer<5>, &Group::transfer<6>,
                                     &Group::transfer<7>, &Group::transfer<8>};
  (this->*bySize[code_->sites[index].type.bytes() - 1])(index, lanes);
}

void Group::atomic(uint32_t index, const Lanes& lanes) {
  const Site& site = code_->sites[index];
  const uint32_t bytes = site.type.bytes();
  static constexpr std::array bySize{applyAtomically<uint8_t>, applyAtomically<uint16_t>, applyAtomically<uint32_t>,
                                     applyAtomically<uint64_t>};
  const auto apply = bySize[static_cast<size_t>(std::countr_zero(bytes))];
  const bool loads = static_cast<AtomicOperation>(site.operation) == AtomicOperation::Load;
  const Access access = loads ? Access::AtomicRead : Access::AtomicWrite;
  lanes.forEach([&](unsigned lane) {
    const uint64_t address = lanes.at(0, lane);
    std::byte* host = reach(wholeWindows_[index], address, bytes, access, lane);
    const uint64_t operand = lanes.at(1, lane), comparator = lanes.at(site.operands - 1, lane);
    if ((address & (bytes - 1)) == 0) [[likely]] {
      lanes.at(0, lane) = apply(site, host, operand, comparator);
      return;
    }
    // The host's atomics need alignment too, so this works on a copy, and is atomic only within the launch.
    const std::lock_guard lock(run_->mutex);
    alignas(uint64_t) std::byte word[sizeof(uint64_t)];
    std::memcpy(word, host, bytes);
    lanes.at(0, lane) = apply(site, word, operand, comparator);
    if (!loads)
      std::memcpy(host, word, bytes);
  });
}

void Group::copy(uint64_t target, uint64_t source, uint64_t size, unsigned lane) {
  if (size == 0)
    return;
  if (watch_ != nullptr)
    return watchCopy(target, source, 0, size, lane);
  Window read;
  Window written;
  const std::byte* from = tryReach(read, source, size, Access::Read, lane);
  if (std::byte* to = from != nullptr ? tryReach(written, target, size, Access::Write, lane) : nullptr) {
    std::memmove(to, from, size);
    return;
  }
  const Pieces sources = reachInPieces(source, size, Access::Read, lane);
  const Pieces targets = reachInPieces(target, size, Access::Write, lane);
  std::vector<std::byte> staged(size); // the two may overlap
  readPieces(sources, staged.data());
  writePieces(targets, staged.data());
}

void Group::fill(uint64_t target, uint64_t byte, uint64_t size, unsigned lane) {
  if (size == 0)
    return;
  if (watch_ != nullptr)
    return watchCopy(target, std::nullopt, byte, size, lane);
  Window written;
  if (std::byte* to = tryReach(written, target, size, Access::Write, lane)) {
    std::memset(to, static_cast<int>(byte), size);
    return;
  }
  for (const std::span<std::byte> piece : reachInPieces(target, size, Access::Write, lane))
    std::ranges::fill(piece, static_cast<std::byte>(byte));
}

std::string Group::readString(uint64_t address, unsigned lane) {
  std::string text;
  Window window;
  while (const auto character = static_cast<char>(*reach(window, address++, 1, Access::Read, lane)))
    text += character;
  return text;
}

} // namespace zesim::kernel
