#include "proof/generate/sequences.h"

#include "proof/steps/scope.h"
#include "support/text.h"

#include <algorithm>
#include <array>

namespace zesim::proof {
namespace {

using Entry = Scope::Entry;
using Kind = Scope::Kind;

/// Above what the adapter pools.
constexpr uint64_t largeBytes = 2 * MiB + 1;
/// Copies and buffers stay small, and the chunks of a staged copy smaller still.
constexpr uint64_t mostMovedBytes = 3000;

/// Chooses each step in view of the earlier ones, so that most steps have something to act on.
class SequenceGenerator {
public:
  SequenceGenerator(Dice& dice, const topology::Topology& machine, const Start& start)
      : dice_(dice), machine_(machine), devices_(devicesOf(machine, start.flat)), steps_{{start}} {
    scope_.apply(start);
    chooseCast();
  }

  std::vector<Step> generate(size_t length) {
    while (steps_.size() <= length) {
      std::optional<Operation> operation = propose();
      if (!operation)
        continue;
      const std::optional<topology::CallFault> fault = faultFor(*operation);
      scope_.apply(*operation);
      steps_.push_back({std::move(*operation), fault});
    }
    return std::move(steps_);
  }

private:
  /// The cast is a few devices of one driver handle.
  void chooseCast() {
    const uint32_t driver = machine_.cards[dice_.pick(devices_).card].driver;
    std::vector<Device> candidates = devices_;
    std::erase_if(candidates, [&](const Device& device) { return machine_.cards[device.card].driver != driver; });
    const size_t wanted = dice_.percent(5) ? candidates.size() : dice_.between<size_t>(2, 4);
    while (cast_.size() < wanted && !candidates.empty()) {
      const bool wantSibling = !cast_.empty() && dice_.percent(60);
      const auto sibling =
          wantSibling ? std::ranges::find(candidates, cast_.front().card, &Device::card) : candidates.end();
      cast_.push_back(sibling != candidates.end() ? *sibling : dice_.pick(candidates));
      std::erase(candidates, cast_.back());
    }
  }

  std::optional<Operation> propose() {
    if (scope_.all(Kind::Context).empty())
      return dice_.percent(80) ? context() : peerStep();
    using Proposal = std::optional<Operation> (SequenceGenerator::*)();
    const bool restricted = scope_.start().mode == Mode::Restricted;
    const std::pair<unsigned, Proposal> weighted[] = {
        {4, &SequenceGenerator::context},   {2, &SequenceGenerator::release},
        {24, &SequenceGenerator::allocate}, {4, &SequenceGenerator::buffer},
        {9, &SequenceGenerator::free},      {17, &SequenceGenerator::copy},
        {12, &SequenceGenerator::move},     {restricted ? 40 : 14, &SequenceGenerator::peerStep}};
    unsigned total = 0;
    for (const auto& entry : weighted)
      total += entry.first;
    unsigned roll = dice_.below(total);
    const auto* chosen = weighted;
    for (; roll >= chosen->first; ++chosen)
      roll -= chosen->first;
    return (this->*chosen->second)();
  }

  std::optional<Operation> context() {
    std::vector<Device> members;
    for (const Device& device : cast_)
      if (dice_.percent(85))
        members.push_back(device);
    if (members.empty() || dice_.percent(4))
      members.push_back(dice_.pick(devices_));
    return CreateContext{newName('c'), std::move(members)};
  }

  std::optional<Operation> release() { return ReleaseContext{any(Kind::Context)->name}; }

  std::optional<Operation> allocate() {
    const Entry& context = *any(Kind::Context);
    const uint64_t size = dice_.percent(20)   ? dice_.between(largeBytes, 64 * MiB)
                          : dice_.percent(80) ? dice_.between<uint64_t>(1, 4 * KiB)
                                              : dice_.between<uint64_t>(1, largeBytes - 1);
    return Allocate{newName('a'), context.name, memberOf(context.name), size};
  }

  std::optional<Operation> buffer() {
    return CreateBuffer{newName('b'), any(Kind::Context)->name, dice_.between<uint64_t>(1, mostMovedBytes)};
  }

  std::optional<Operation> free() {
    const Entry* memory = any(dice_.percent(85) ? Kind::Allocation : Kind::Buffer);
    return memory ? std::optional<Operation>(Free{memory->name}) : std::nullopt;
  }

  std::optional<Operation> copy() {
    const Entry* from = any(Kind::Allocation);
    const Entry* to = any(Kind::Allocation);
    if (from == to || from->context != to->context)
      return std::nullopt;
    Device device = dice_.percent(60) ? (dice_.percent(50) ? from : to)->devices.front() : memberOf(to->context);
    bool wait = dice_.percent(65);
    for (const PeerPair& pair : enabled_) {
      if ((pair.owner == from->devices.front() || pair.owner == to->devices.front()) && dice_.percent(40)) {
        device = pair.accessor;
        wait = false;
        underQueuedCopy_ = pair;
      }
    }
    const uint64_t most = std::min({from->size, to->size, mostMovedBytes});
    return Copy{from->name, to->name, device, dice_.percent(50) ? most : dice_.between<uint64_t>(1, most), wait};
  }

  std::optional<Operation> move() {
    const Entry* buffer = any(Kind::Buffer);
    return buffer ? std::optional<Operation>(Move{buffer->name, memberOf(buffer->context)}) : std::nullopt;
  }

  std::optional<Operation> peerStep() {
    if (underQueuedCopy_ || (!enabled_.empty() && dice_.percent(25))) {
      const PeerPair pair = underQueuedCopy_ ? *underQueuedCopy_ : dice_.pick(enabled_);
      underQueuedCopy_.reset();
      // Otherwise it stays in the list, in case this step fails.
      if (dice_.percent(70))
        std::erase(enabled_, pair);
      return Disable{pair};
    }
    const PeerPair pair = anyPair();
    if (dice_.percent(scope_.start().mode == Mode::Restricted ? 20 : 60))
      return Query{pair};
    if (dice_.percent(8))
      return Disable{pair};
    if (scope_.start().mode == Mode::Restricted)
      enabled_.push_back(pair);
    return Enable{pair};
  }

  PeerPair anyPair() {
    // Tiles of one card share its residency, so what is enabled for one should often be enabled for another.
    if (!enabled_.empty() && dice_.percent(70)) {
      const PeerPair first = dice_.pick(enabled_);
      for (const Device& sibling : cast_)
        if (sibling.card == first.accessor.card && sibling.card != first.owner.card &&
            std::ranges::count(enabled_, PeerPair{sibling, first.owner}) == 0)
          return {sibling, first.owner};
    }
    if (dice_.percent(10))
      return {dice_.pick(devices_), dice_.pick(devices_)};
    const Entry* allocation = any(Kind::Allocation);
    PeerPair pair{dice_.pick(cast_), allocation && dice_.percent(60) ? allocation->devices.front() : dice_.pick(cast_)};
    for (int retry = 0; retry < 2 && pair.accessor == pair.owner; ++retry)
      pair.accessor = dice_.pick(cast_);
    return pair;
  }

  /// The driver functions that a fault in this step may hit; one that is listed twice is twice as likely. Calls that
  /// release something are left alone where their caller could not report the failure.
  std::vector<Function> fallibleFunctions(const Operation& operation) const {
    using enum Function;
    using Functions = std::vector<Function>;
    return std::visit(
        Overloaded{[](const CreateContext&) { return Functions{zeContextCreateEx}; },
                   [](const Allocate&) {
                     return Functions{zeMemAllocDevice, zeContextMakeMemoryResident, zeContextMakeMemoryResident,
                                      zeDeviceCanAccessPeer, zeDeviceGetP2PProperties};
                   },
                   [&](const Free& step) {
                     return scope_.find(step.name)->size >= largeBytes ? Functions{zeMemFree, zeMemFreeExt}
                                                                       : Functions{};
                   },
                   [](const Enable&) {
                     return Functions{zeContextMakeMemoryResident, zeContextMakeMemoryResident,
                                      zeContextMakeMemoryResident, zeDeviceCanAccessPeer, zeDeviceGetP2PProperties};
                   },
                   [](const Disable&) {
                     return Functions{zeContextEvictMemory, zeContextEvictMemory, zeCommandListHostSynchronize};
                   },
                   [](const Query&) { return Functions{zeDeviceCanAccessPeer, zeDeviceGetP2PProperties}; },
                   [](const Copy&) {
                     return Functions{zeCommandListAppendMemoryCopy,
                                      zeCommandListAppendMemoryCopy,
                                      zeCommandListAppendMemoryCopy,
                                      zeCommandListAppendBarrier,
                                      zeCommandListCreateImmediate,
                                      zeCommandListHostSynchronize,
                                      zeEventHostSynchronize,
                                      zeEventCreate,
                                      zeEventPoolCreate,
                                      zeEventHostReset,
                                      zeMemAllocHost,
                                      zeDeviceCanAccessPeer};
                   },
                   [](const Move&) {
                     return Functions{zeCommandListAppendMemoryCopy,
                                      zeMemAllocDevice,
                                      zeContextMakeMemoryResident,
                                      zeMemAllocHost,
                                      zeEventCreate,
                                      zeCommandListAppendBarrier,
                                      zeCommandListCreateImmediate,
                                      zeCommandListHostSynchronize,
                                      zeEventHostSynchronize};
                   },
                   [](const auto&) { return Functions{}; }},
        operation);
  }

  std::optional<topology::CallFault> faultFor(const Operation& operation) {
    using enum Function;
    const bool isSwitch = std::holds_alternative<Enable>(operation) || std::holds_alternative<Disable>(operation);
    if (!dice_.percent(isSwitch ? 25 : 15))
      return std::nullopt;
    const std::vector<Function> functions = fallibleFunctions(operation);
    if (functions.empty())
      return std::nullopt;
    const Function function = dice_.pick(functions);
    const bool asksPeer = function == zeDeviceCanAccessPeer || function == zeDeviceGetP2PProperties;
    const bool repeated = function == zeContextMakeMemoryResident || function == zeContextEvictMemory ||
                          function == zeCommandListAppendMemoryCopy;
    const uint64_t nth = dice_.percent(repeated ? 40 : 85) ? 1 : dice_.pick(std::array<uint64_t, 4>{2, 2, 2, 3});
    const ze_result_t result = dice_.pick(
        std::array{asksPeer ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                   ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, ZE_RESULT_ERROR_UNKNOWN});
    return topology::CallFault{function, nth, result};
  }

  /// Now and then a tile of a member, or a stranger.
  Device memberOf(const std::string& context) {
    Device device = dice_.percent(3) ? dice_.pick(devices_) : dice_.pick(scope_.find(context)->devices);
    if (const uint32_t tiles = machine_.cards[device.card].properties.tiles; tiles > 1 && dice_.percent(10))
      device.tile = dice_.below(tiles);
    return device;
  }

  const Entry* any(Kind kind) {
    const std::vector<const Entry*> entries = scope_.all(kind);
    return entries.empty() ? nullptr : dice_.pick(entries);
  }

  std::string newName(char prefix) const { return prefix + std::to_string(steps_.size()); }

  Dice& dice_;
  const topology::Topology& machine_;
  std::vector<Device> devices_, cast_;
  Scope scope_;
  std::vector<PeerPair> enabled_;
  std::optional<PeerPair> underQueuedCopy_;
  std::vector<Step> steps_;
};

} // namespace

Start generateStart(Dice& dice) {
  return {.mode = dice.percent(50) ? Mode::Restricted : Mode::Default,
          .pooling = dice.percent(80),
          .flat = dice.percent(50),
          .stagingBytes = dice.pick(std::array<uint64_t, 4>{512, 1000, 2 * KiB, 4 * KiB})};
}

std::vector<Step> generateSteps(Dice& dice, const topology::Topology& machine, const Start& start, size_t length) {
  return SequenceGenerator(dice, machine, start).generate(length);
}

} // namespace zesim::proof
