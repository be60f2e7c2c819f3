// The services of Check::Strict: accesses that carry undefined bits, and are checked for races.

#include "mockdriver/kernel/run/bounds.h"
#include "mockdriver/kernel/run/group.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace zesim::kernel {
namespace {

using base::Origin;

constexpr size_t maxEscapes = 1024;
constexpr uint64_t stagedBytes = 256;

/// The bits of an atomic's word that are undefined afterwards, given those before and those of the operand.
uint64_t undefinedAfter(uint32_t operation, uint64_t before, uint64_t operand, uint64_t ofOperand) {
  if (operation == static_cast<uint32_t>(Combiner::And))
    return (before & operand) | ofOperand;
  if (operation == static_cast<uint32_t>(Combiner::Or))
    return (before & ~operand) | ofOperand;
  const auto other = static_cast<AtomicOperation>(operation);
  return other == AtomicOperation::Store || other == AtomicOperation::Exchange ? ofOperand : before | ofOperand;
}

} // namespace

void Group::joinWatch() {
  if (races_ == nullptr)
    races_ = std::make_unique<ItemRaces>();
  races_->join(watch_->cells);
  lastingOrigins_.clear();
  definedness_.clear();
  const auto follow = [&](Window& window, uint64_t origin) {
    window.definedness =
        &definedness_.emplace_back(reinterpret_cast<std::byte*>(window.begin + window.offset),
                                   window.end - window.begin, Origin::of(Origin::Kind::InKernel, origin));
  };
  for (size_t index = 0; index < locals_.size(); ++index)
    follow(locals_[index], code_->origins.size() + index);
  // The code says when a private variable is undefined. The rest of them are its own, for results and parameters.
  for (Window& window : privates_) {
    follow(window, 0);
    window.definedness->define(reinterpret_cast<std::byte*>(window.begin + window.offset), window.end - window.begin);
  }
}

void Group::startWatch() {
  for (const Window& local : locals_)
    local.definedness->refresh();
  checksRaces_ = number_ < UINT32_MAX / itemCount() - 1 && !watch_->hasRace;
  races_->order.start(watch_->releases, number_, static_cast<uint32_t>(itemCount()), batches_.size());
  races_->start();
}

Origin Group::lasting(Origin origin) {
  if (origin.kind() != Origin::Kind::InKernel)
    return origin;
  const uint32_t index = origin.index();
  const auto [known, isNew] = lastingOrigins_.try_emplace(index);
  if (isNew)
    known->second = run_->launch.memory->nameOrigin(
        index < code_->origins.size() ? code_->origins[index]
                                      : nameOfLocal(run_->executable.data, index - code_->origins.size()));
  return {known->second.number | (origin.number & Origin::computedBit)};
}

[[gnu::always_inline]] inline bool Group::checkRace(const Window& window, const Stretch& stretch, std::byte* to,
                                                    const std::byte* from) {
  const auto leadsHere = [&](uint64_t pointer) { return pointer >= window.begin && pointer <= window.end; };
  const bool mayBeWritten = regionOf(stretch.address) == Region::Local ||
                            (isGlobal(stretch.address) && (writes(stretch.access) || code_->writesElsewhere ||
                                                           std::ranges::any_of(watch_->writtenPointers, leadsHere)));
  const Site& site = code_->sites[site_];
  if (!checksRaces_ || !mayBeWritten || (site.operation == cannotRace && site.service == Service::WatchedLoad))
    return false;
  races_->order.enter(*batch_, static_cast<uint32_t>(localIdOf(*batch_)));
  if (races_->putOff(stretch, site.sourceLine))
    return true;
  if (const auto race = races_->access(stretch, site.sourceLine, to, from)) [[unlikely]]
    noteRace(window, stretch, *race);
  return true;
}

[[gnu::cold, gnu::noinline]] void Group::noteRace(const Window& window, const Stretch& stretch,
                                                  const ItemRaces::Race& race) {
  checksRaces_ = false;
  watch_->hasRace = true;
  Fault fault{.kind = Fault::Kind::Race, .access = stretch.access, .address = race.address};
  if (!isGlobal(race.address))
    fault.detail = fmt::format("offset {} of {}", race.address - window.begin,
                               nameOfLocal(run_->executable.data, objectOf(race.address)));
  fault.other = workItem(race.otherItem / itemCount(), race.otherItem % itemCount(), race.otherLine);
  fault.otherAccess = race.otherAccess;
  note(std::move(fault), race.lane);
}

inline std::byte* Group::tryReach(Window& window, const Stretch& stretch) {
  // No other check concerns a plain access to local memory.
  if (regionOf(stretch.address) == Region::Local && !isAtomic(stretch.access) &&
      covers(window, stretch.address, stretch.size))
    return reinterpret_cast<std::byte*>(stretch.address + window.offset);
  return tryReachChecked(window, stretch);
}

[[gnu::always_inline]] inline void Group::fetch(Window& window, const Stretch& stretch, const Parcel& parcel) {
  const std::byte* host = tryReach(window, stretch);
  if (host == nullptr) [[unlikely]]
    return fetchWithoutWindow(stretch, parcel);
  if (window.definedness != nullptr && !window.definedness->isSurelyDefined(host, stretch.size)) [[unlikely]]
    fetchUndefined(*window.definedness, host, stretch.size, parcel);
  std::memcpy(parcel.data, host, stretch.size);
  checkRace(window, stretch, nullptr, nullptr);
}

void Group::fetchUndefined(base::Definedness& definedness, const std::byte* host, uint64_t size, const Parcel& parcel) {
  if (definedness.read(host, size, parcel.undefined))
    for (uint64_t done = 0; done < size; done += parcel.originBytes)
      parcel.origins[done / parcel.originBytes] =
          definedness.originOf(host + done, std::min(parcel.originBytes, size - done), parcel.undefined + done);
}

void Group::fetchWithoutWindow(const Stretch& stretch, const Parcel& parcel) {
  if (regionOf(stretch.address) != Region::Undefined)
    return readSpans(reachInSpans(stretch.address, stretch.size, stretch.access, stretch.lane), parcel.data);
  std::memset(parcel.data, base::freshByte, stretch.size);
  std::memset(parcel.undefined, UINT8_MAX, stretch.size);
  std::fill_n(parcel.origins, (stretch.size - 1) / parcel.originBytes + 1,
              Origin::of(Origin::Kind::InKernel, objectOf(stretch.address) % code_->origins.size()));
}

void Group::deposit(Window& window, const Stretch& stretch, const Parcel& parcel) {
  std::byte* host = tryReach(window, stretch);
  if (host == nullptr) [[unlikely]]
    return writeSpans(reachInSpans(stretch.address, stretch.size, stretch.access, stretch.lane), parcel.data);
  depositUndefined(window, stretch, parcel);
  if (!checkRace(window, stretch, host, parcel.data))
    std::memcpy(host, parcel.data, stretch.size);
}

void Group::depositUndefined(const Window& window, const Stretch& stretch, const Parcel& parcel) {
  const auto* host = reinterpret_cast<std::byte*>(stretch.address + window.offset);
  if (window.definedness != nullptr) {
    window.definedness->define(host, stretch.size);
  } else if (window.hostReads && watch_->escapeCount.load(std::memory_order_relaxed) != 0) {
    const std::lock_guard lock(run_->mutex);
    auto& escapes = watch_->escapes;
    escapes.erase(escapes.lower_bound(stretch.address), escapes.lower_bound(stretch.address + stretch.size));
    watch_->escapeCount = escapes.size();
  }
  if (base::allDefined(parcel.undefined, stretch.size)) [[likely]]
    return;
  for (uint64_t done = 0; done < stretch.size; done += parcel.originBytes) {
    const uint64_t bytes = std::min(parcel.originBytes, stretch.size - done);
    const Origin origin = parcel.origins[done / parcel.originBytes];
    if (base::allDefined(parcel.undefined + done, bytes))
      continue;
    if (window.definedness != nullptr) {
      window.definedness->undefine(host + done, bytes, parcel.undefined + done,
                                   isGlobal(stretch.address) ? lasting(origin) : origin);
    } else if (window.hostReads && origin.isComputed() && watch_->escapeCount < maxEscapes) {
      Fault fault = located({.kind = Fault::Kind::Uninitialized,
                             .access = Access::Write,
                             .address = stretch.address + done,
                             .detail = "gives the host",
                             .origin = lasting(origin)},
                            stretch.lane + static_cast<unsigned>(done / stretch.laneBytes));
      const std::lock_guard lock(run_->mutex);
      watch_->escapes.insert_or_assign(stretch.address + done, std::move(fault));
      watch_->escapeCount = watch_->escapes.size();
    }
  }
}

/// The usual load: a plain one, of defined bytes in the site's window, one after another or the same for all lanes.
/// Otherwise it does nothing and returns false.
inline bool Group::loadAtOnce(uint32_t index, uint32_t mask, uint64_t* values) {
  const Site& site = code_->sites[index];
  const Window& window = wholeWindows_[index];
  const uint64_t width = code_->width, bytes = site.type.bytes(), start = values[site.linear ? 0 : 4 * width];
  const bool isUniform = site.linear && site.stride == 0;
  const auto first = static_cast<unsigned>(std::countr_zero(mask));
  const auto count = static_cast<unsigned>(std::countr_one(mask >> first));
  if (site.service != Service::WatchedLoad || site.operation == countsAsAtomic || start == 0 ||
      uint64_t{mask} >> first >> count != 0 ||
      !(isUniform || (static_cast<uint64_t>(site.stride) == bytes && (bytes & (bytes - 1)) == 0)))
    return false;
  const uint64_t skipped = isUniform ? 0 : first * bytes, address = start + skipped,
                 size = isUniform ? bytes : count * bytes;
  const auto* host = reinterpret_cast<const std::byte*>(address + window.offset);
  if (!covers(window, address, size) || regionOf(address) == Region::Private ||
      (window.definedness != nullptr && !window.definedness->isSurelyDefined(host, size)))
    return false;
  if (isGlobal(address))
    checks_.accessed({address, size, Access::Read}, [&](Fault fault) { note(std::move(fault), first); });
  std::memcpy(reinterpret_cast<std::byte*>(values + width) + skipped, host, size);
  if (checkRace(window, {address, size, bytes, first, Access::Read}, nullptr, nullptr) && isUniform && count > 1)
    checkRace(window, {address, size, bytes, first + count - 1, Access::Read}, nullptr, nullptr);
  return true;
}

void Group::watchAccess(uint32_t index, uint32_t mask, uint64_t* values) {
  if (!loadAtOnce(index, mask, values))
    watchAnyAccess(index, mask, values);
}

[[gnu::noinline]] void Group::watchAnyAccess(uint32_t index, uint32_t mask, uint64_t* values) {
  const Lanes lanes{values, code_->width, mask};
  const Site& site = code_->sites[index];
  const bool stores = site.service == Service::WatchedStore;
  const Access access = site.operation != countsAsAtomic ? (stores ? Access::Write : Access::Read)
                                                         : (stores ? Access::AtomicWrite : Access::AtomicRead);
  const uint64_t bytes = site.type.bytes(), slot = std::bit_ceil(bytes);
  auto* data = reinterpret_cast<std::byte*>(&lanes.at(1, 0));
  auto* undefined = reinterpret_cast<uint8_t*>(&lanes.at(2, 0));
  auto* origins = reinterpret_cast<Origin*>(&lanes.at(3, 0));
  if (isAtomic(access))
    stores ? races_->order.writeAtomically() : races_->order.readAtomically();

  Window& window = wholeWindows_[index];
  const uint64_t start = lanes.at(site.linear ? 0 : 4, 0);
  const bool linear = site.linear || start != 0;
  const auto addressOf = [&](unsigned lane) {
    return linear ? start + lane * static_cast<uint64_t>(site.stride) : lanes.values[lane];
  };
  const auto transfer = [&](unsigned lane, unsigned count, unsigned place) __attribute__((always_inline)) {
    const Stretch stretch{addressOf(lane), count * bytes, bytes, lane, access};
    const Parcel parcel{data + place * slot, undefined + place * slot, origins + place, bytes};
    stores ? deposit(window, stretch, parcel) : fetch(window, stretch, parcel);
  };
  const auto first = static_cast<unsigned>(std::countr_zero(lanes.mask));
  const auto last = static_cast<unsigned>(std::bit_width(lanes.mask) - 1);
  if (!stores && site.linear && site.stride == 0) { // two lanes stand for all, and the results go to lane 0
    transfer(first, 1, 0);
    if (last != first)
      checkRace(window, {start, bytes, bytes, last, access}, nullptr, nullptr);
    return;
  }

  const unsigned count = last - first + 1;
  const uint64_t lowest = addressOf(first);
  uint64_t irregular = linear ? static_cast<uint64_t>(site.stride) ^ bytes : 0;
  if (!linear)
    for (uint64_t lane = first, expected = lowest; lane <= last; ++lane, expected += bytes)
      irregular |= lanes.values[lane] ^ expected;
  if (irregular == 0 && bytes == slot && lanes.mask >> first == lowBits(count) &&
      covers(window, lowest, count * bytes) && regionOf(lowest) != Region::Private)
    transfer(first, count, first);
  else
    lanes.forEach([&](unsigned lane) { transfer(lane, 1, lane); });
}

void Group::watchAtomic(uint32_t index, const Lanes& lanes) {
  const Site& site = code_->sites[index];
  const auto operation = static_cast<AtomicOperation>(site.operation);
  const bool loads = operation == AtomicOperation::Load;
  const bool computes = site.operation < static_cast<uint32_t>(Combiner::And);
  const uint64_t bytes = site.type.bytes(), start = lanes.values[0];
  if (!loads)
    races_->order.writeAtomically();
  if (operation != AtomicOperation::Store)
    races_->order.readAtomically();

  Window& window = wholeWindows_[index];
  uint64_t swapped = 0; // the address at which a lane's compare-and-swap will be the latest to succeed
  lanes.forEach([&](unsigned lane) {
    const uint64_t address = site.linear ? start + lane * static_cast<uint64_t>(site.stride) : lanes.values[lane];
    Stretch stretch{address, bytes, bytes, lane, loads ? Access::AtomicRead : Access::AtomicWrite};
    const std::byte* host = tryReach(window, stretch);
    if (host == nullptr)
      deny(address, bytes, stretch.access, lane);

    uint8_t* undefined = reinterpret_cast<uint8_t*>(&lanes.at(2, 0)) + lane * bytes;
    Origin& origin = reinterpret_cast<Origin*>(&lanes.at(3, 0))[lane];
    uint64_t operand = 0, ofOperand = 0, before = 0;
    std::memcpy(&operand, reinterpret_cast<std::byte*>(&lanes.at(1, 0)) + lane * bytes, bytes);
    std::memcpy(&ofOperand, undefined, bytes);
    Origin earlier;
    if (window.definedness != nullptr && window.definedness->read(host, bytes, reinterpret_cast<uint8_t*>(&before)))
      earlier = window.definedness->originOf(host, bytes, reinterpret_cast<uint8_t*>(&before));
    if (operation == AtomicOperation::CompareExchange) { // one that is going to fail only reads
      if (address == swapped || std::memcmp(host, &lanes.at(4, lane), bytes) != 0)
        stretch.access = Access::AtomicRead;
      else
        swapped = address;
    }
    checkRace(window, stretch, nullptr, nullptr);
    if (!loads && ((before | ofOperand) != 0 || window.hostReads)) {
      uint64_t after = undefinedAfter(site.operation, before, operand, ofOperand);
      Origin later{(ofOperand != 0 ? origin : earlier).number | (computes ? Origin::computedBit : 0)};
      if (window.definedness != nullptr || after != 0 || !computes) // otherwise it leaves what has escaped as it is
        depositUndefined(window, stretch, {nullptr, reinterpret_cast<uint8_t*>(&after), &later, bytes});
    }
    std::memcpy(undefined, &before, bytes);
    origin = earlier;
  });
}

/// Without a source it fills with the byte.
void Group::watchCopy(uint64_t target, std::optional<uint64_t> source, uint64_t byte, uint64_t size, unsigned lane) {
  Window read, written;
  // So that a fault gives the whole access.
  if (source && regionOf(*source) != Region::Undefined && tryReach(read, {*source, size, size, lane}) == nullptr)
    reachInSpans(*source, size, Access::Read, lane);
  if (tryReach(written, {target, size, size, lane, Access::Write}) == nullptr)
    reachInSpans(target, size, Access::Write, lane);

  const bool backwards = source && target - *source < size;
  for (uint64_t done = 0, bytes = 0; done < size; done += bytes) {
    bytes = std::min(stagedBytes, size - done);
    const uint64_t offset = backwards ? size - done - bytes : done;
    std::array<std::byte, stagedBytes> data;
    std::array<uint8_t, stagedBytes> undefined{};
    std::array<Origin, stagedBytes / base::Definedness::wordBytes> origins;
    const Parcel parcel{data.data(), undefined.data(), origins.data(), base::Definedness::wordBytes};
    if (source)
      fetch(read, {*source + offset, bytes, bytes, lane, Access::Read}, parcel);
    else
      data.fill(static_cast<std::byte>(byte));
    deposit(written, {target + offset, bytes, bytes, lane, Access::Write}, parcel);
  }
}

void Group::watchTransfer(Window& window, uint64_t address, std::span<std::byte> data, Access access, unsigned lane) {
  std::array<uint8_t, 16> undefined{};
  Origin origin;
  const Stretch stretch{address, data.size(), data.size(), lane, access};
  const Parcel parcel{data.data(), undefined.data(), &origin, data.size()};
  if (writes(access))
    deposit(window, stretch, parcel);
  else
    fetch(window, stretch, parcel);
}

void Group::order(const Site& site, const Lanes& lanes) {
  const auto lane = static_cast<unsigned>(std::countr_zero(lanes.mask));
  races_->order.enter(*batch_, static_cast<uint32_t>(localIdOf(*batch_)));
  races_->order.order(static_cast<Ordering>(site.operation), lanes.at(0, lane), lanes.at(1, lane), lanes.mask);
}

void Group::use(const Site& site, const Lanes& lanes) {
  if (watch_->hasUse.load(std::memory_order_relaxed) || watch_->hasUse.exchange(true))
    return;
  constexpr const char* usages[] = {"branches on", "takes an address from", "prints"};
  const auto lane = static_cast<unsigned>(std::countr_zero(lanes.mask));
  const Origin origin = lasting(reinterpret_cast<Origin*>(lanes.values)[lane]);
  run_->launch.memory->reportNow(
      located({.kind = Fault::Kind::Uninitialized, .detail = usages[site.operation], .origin = origin}, lane));
}

} // namespace zesim::kernel
