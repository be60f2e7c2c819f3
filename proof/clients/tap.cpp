#include "proof/clients/tap.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace zesim::proof {
namespace {

Tap* liveTap = nullptr;

} // namespace

template <Function function, auto member, class... Arguments>
struct Tap::Forwarder<function, member, ze_result_t (*)(Arguments...)> {
  static ze_result_t call(Arguments... arguments) {
    Tap& tap = *liveTap;
    const std::optional<ze_result_t> injected = tap.enter(function);
    constexpr bool frees = function == Function::zeMemFree || function == Function::zeMemFreeExt;
    // Once the driver has freed a block, another thread may be given its address.
    std::map<const void*, Block>::node_type freed;
    if constexpr (frees) {
      const std::lock_guard lock(tap.mutex_);
      freed = tap.blocks_.extract(std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)));
    }
    const ze_result_t result = injected ? *injected : (tap.inner_.*member)(arguments...);

    const std::lock_guard lock(tap.mutex_);
    if (frees && result != ZE_RESULT_SUCCESS)
      tap.blocks_.insert(std::move(freed));
    tap.leave(function, result, injected.has_value());
    tap.record<function>(result, arguments...);
    return result;
  }
};

template <Function function, class... Arguments>
void Tap::record(ze_result_t result, Arguments... arguments) {
  [[maybe_unused]] const std::tuple all(arguments...);
  [[maybe_unused]] const bool succeeded = result == ZE_RESULT_SUCCESS;
  if constexpr (function == Function::zeDeviceCanAccessPeer || function == Function::zeDeviceGetP2PProperties) {
    outcome_.questions.push_back({function, {devices_[std::get<0>(all)], devices_[std::get<1>(all)]}, result});
  } else if constexpr (function == Function::zeContextCreateEx) {
    if (succeeded)
      contexts_[*std::get<4>(all)] = contextName_;
  } else if constexpr (function == Function::zeMemAllocDevice) {
    const auto [context, description, size, alignment, device, base] = all;
    if (succeeded)
      blocks_[*base] = {*base, size, contexts_[context], devices_[device]};
  } else if constexpr (function == Function::zeContextMakeMemoryResident ||
                       function == Function::zeContextEvictMemory) {
    if (succeeded)
      setResident(std::get<2>(all), std::get<1>(all), function == Function::zeContextMakeMemoryResident);
  }
}

const Driver& Tap::table() {
  static const Driver table = {
  // NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define ZESIM_DRIVER_FUNCTION(name) &Forwarder<Function::name, &Driver::name, decltype(Driver::name)>::call,
#include "support/ze_driver_functions.inc"
#undef ZESIM_DRIVER_FUNCTION
  };
  return table;
}

Tap::Tap(const Driver& inner) : inner_(inner) {
  if (liveTap)
    throw std::logic_error("only one tap can live at a time");
  liveTap = this;
}

Tap::~Tap() {
  liveTap = nullptr;
}

void Tap::nameDevice(ze_device_handle_t handle, const Device& device) {
  const std::lock_guard lock(mutex_);
  devices_[handle] = device;
}

void Tap::nameContexts(const std::string& name) {
  const std::lock_guard lock(mutex_);
  contextName_ = name;
}

Tap::Window::Window(Tap& tap, const std::optional<topology::CallFault>& fault)
    : tap_(tap), start_(std::chrono::steady_clock::now()) {
  const std::lock_guard lock(tap_.mutex_);
  tap_.inWindow_ = true;
  tap_.fault_ = fault;
}

Tap::Window::~Window() {
  const std::lock_guard lock(tap_.mutex_);
  tap_.inWindow_ = false;
  tap_.outcome_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::optional<ze_result_t> Tap::enter(Function function) {
  const std::lock_guard lock(mutex_);
  if (!inWindow_)
    return std::nullopt;
  outcome_.calls.push_back(function);
  if (fault_ && fault_->function == function && --fault_->nth == 0)
    return std::exchange(fault_, std::nullopt)->result;
  return std::nullopt;
}

void Tap::leave(Function function, ze_result_t result, bool injected) {
  if (result == ZE_RESULT_SUCCESS)
    ++successes_[static_cast<size_t>(function)];
  else if (injected || result != ZE_RESULT_NOT_READY)
    outcome_.failures.push_back({function, result, injected});
}

/// Residency is a flag for each card: one eviction undoes any number of requests by its tiles.
void Tap::setResident(const void* base, ze_device_handle_t device, bool resident) {
  const auto block = blocks_.find(base);
  const topology::CardIndex card = devices_[device].card;
  if (block == blocks_.end() || block->second.owner.card == card)
    return;
  std::vector<topology::CardIndex>& peers = block->second.peers;
  std::erase(peers, card);
  if (resident)
    peers.insert(std::ranges::lower_bound(peers, card), card);
}

Outcome Tap::take() {
  const std::lock_guard lock(mutex_);
  Outcome outcome = std::exchange(outcome_, {});
  outcome.blocks.reserve(blocks_.size());
  for (const auto& entry : blocks_)
    outcome.blocks.push_back(entry.second);
  return outcome;
}

std::optional<std::string> Tap::leak() {
  using enum Function;
  const std::lock_guard lock(mutex_);
  const auto calls = [&](auto... functions) { return (successes_[static_cast<size_t>(functions)] + ...); };
  const std::pair<std::string_view, int64_t> balances[] = {
      {"allocations", calls(zeMemAllocDevice, zeMemAllocHost, zeMemAllocShared) - calls(zeMemFree, zeMemFreeExt)},
      {"events", calls(zeEventCreate) - calls(zeEventDestroy)},
      {"event pools", calls(zeEventPoolCreate) - calls(zeEventPoolDestroy)},
      {"command lists", calls(zeCommandListCreateImmediate) - calls(zeCommandListDestroy)},
      {"contexts", calls(zeContextCreateEx) - calls(zeContextDestroy)}};
  for (const auto& [kind, alive] : balances)
    if (alive != 0)
      return fmt::format("{} left in the driver at the end: {}", kind, alive);
  return std::nullopt;
}

} // namespace zesim::proof
