// The exact check and translation of one access, for whatever generated code could not do inline.

#include "mockdriver/kernel/run/bounds.h"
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

} // namespace

void Group::readSpans(const Spans& spans, std::byte* to) {
  for (const std::span<std::byte> span : spans)
    to = std::ranges::copy(span, to).out;
}

void Group::writeSpans(const Spans& spans, const std::byte* from) {
  for (const std::span<std::byte> span : spans) {
    std::memcpy(span.data(), from, span.size());
    from += span.size();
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

std::byte* Group::reach(Window& window, uint64_t address, uint64_t size, Access access, unsigned lane) {
  std::byte* host = tryReach(window, address, size, access, lane);
  if (host == nullptr) [[unlikely]]
    deny(address, size, access, lane);
  return host;
}

Group::Spans Group::reachInSpans(uint64_t address, uint64_t size, Access access, unsigned lane) {
  Spans spans;
  for (uint64_t done = 0; done < size; done += spans.back().size()) {
    const uint64_t next = address + done;
    Window window = findWindow(next, 1, access);
    if (!covers(window, next, 1)) {
      window = paddingAt(next);
      if (!covers(window, next, size - done))
        deny(address, size, access, lane);
      note(explainDenial({address, size, access}, run_->executable.data, locals_, {}), lane);
    }
    spans.emplace_back(reinterpret_cast<std::byte*>(next + window.offset), std::min(size - done, window.end - next));
  }
  check(address, size, access, lane);
  return spans;
}

template <size_t bytes>
void Group::transfer(uint32_t index, const Lanes& lanes) {
  const Site& site = code_->sites[index];
  const Access access = site.service == Service::Store ? Access::Write : Access::Read;
  auto* data = reinterpret_cast<std::byte*>(&lanes.at(1, 0));
  const uint64_t start = lanes.values[0];
  Window window = wholeWindows_[index];
  // Most calls are for lanes that all lie in the window, but that generated code does not take together.
  if (siteWindows_[index].starts != 0) {
    const uint64_t* addresses = site.linear ? nullptr : lanes.values;
    const uint64_t starts = window.end - window.begin - bytes, stride = static_cast<uint64_t>(site.stride);
    uint32_t rest = lanes.mask;
    for (; rest != 0; rest &= rest - 1) {
      const auto lane = static_cast<unsigned>(std::countr_zero(rest));
      const uint64_t address = addresses != nullptr ? addresses[lane] : start + lane * stride;
      if (address - window.begin > starts)
        break;
      auto* host = reinterpret_cast<std::byte*>(address + window.offset);
      std::byte* slot = data + lane * std::bit_ceil(bytes);
      std::memcpy(access == Access::Write ? host : slot, access == Access::Write ? slot : host, bytes);
    }
    if (rest == 0)
      return;
  }
  lanes.forEach([&, site, values = lanes.values](unsigned lane) {
    const uint64_t address = site.linear ? start + lane * static_cast<uint64_t>(site.stride) : values[lane];
    std::byte* host = tryReach(window, address, bytes, access, lane);
    std::byte* slot = data + lane * std::bit_ceil(bytes);
    if (host == nullptr && access == Access::Write)
      writeSpans(reachInSpans(address, bytes, access, lane), slot);
    else if (host == nullptr)
      readSpans(reachInSpans(address, bytes, access, lane), slot);
    else if (access == Access::Write)
      std::memcpy(host, slot, bytes);
    else
      std::memcpy(slot, host, bytes);
  });
  wholeWindows_[index] = window;
  // Memory that a check watches gets no window, so that every access comes here. Nor does private memory, of which
  // each lane has only a part.
  const uint64_t size = window.end - window.begin;
  const bool isOpen = size >= site.span && !checks_.watches(window.begin) && regionOf(window.begin) != Region::Private;
  siteWindows_[index] = {window.begin, isOpen ? size - site.span + 1 : 0, window.offset};
}

void Group::transferAnySize(uint32_t index, const Lanes& lanes) {
  static constexpr std::array bySize{&Group::transfer<1>, &Group::transfer<2>, &Group::transfer<3>,
                                     &Group::transfer<4>, &Group::transfer<5>, &Group::transfer<6>,
                                     &Group::transfer<7>, &Group::transfer<8>};
  (this->*bySize[code_->sites[index].type.bytes() - 1])(index, lanes);
}

/// Serves each load of a bundle as if it stood alone.
void Group::stageBundle(uint32_t index, const Lanes& lanes) {
  const Site& bundle = code_->sites[index];
  std::array<uint64_t, 32> addresses;
  std::copy_n(lanes.values, bundle.linear ? 1 : lanes.width, addresses.begin());
  std::byte* ofFirstLane = staging + bundle.staged - std::min<int64_t>(bundle.stride * (lanes.width - 1), 0);
  for (site_ = index; site_ < index + bundle.bundled; ++site_) {
    const Site& load = code_->sites[site_];
    for (unsigned lane = 0; lane < (bundle.linear ? 1 : lanes.width); ++lane)
      lanes.values[lane] = addresses[lane] + load.displacement;
    transferAnySize(site_, lanes);
    lanes.forEach([&, bytes = load.type.bytes()](unsigned lane) {
      std::memcpy(ofFirstLane + lane * bundle.stride + load.displacement,
                  reinterpret_cast<std::byte*>(&lanes.at(1, 0)) + size_t{lane} * bytes, bytes);
    });
  }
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
  const Spans sources = reachInSpans(source, size, Access::Read, lane);
  const Spans targets = reachInSpans(target, size, Access::Write, lane);
  std::vector<std::byte> staged(size); // the two may overlap
  readSpans(sources, staged.data());
  writeSpans(targets, staged.data());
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
  for (const std::span<std::byte> span : reachInSpans(target, size, Access::Write, lane))
    std::ranges::fill(span, static_cast<std::byte>(byte));
}

std::string Group::readString(uint64_t address, unsigned lane) {
  std::string text;
  Window window;
  while (const auto character = static_cast<char>(*reach(window, address++, 1, Access::Read, lane)))
    text += character;
  return text;
}

} // namespace zesim::kernel
