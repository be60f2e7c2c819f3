#include "proof/clients/tap.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace zesim::proof {
namespace {

template <class Type>
Type argument(void* const* arguments, size_t index) {
  return *static_cast<const Type*>(arguments[index]);
}

/// Null unless the call is a free.
const void* freedBy(Function function, void* const* arguments) {
  if (function != Function::zeMemFree && function != Function::zeMemFreeExt)
    return nullptr;
  return argument<void*>(arguments, function == Function::zeMemFree ? 1 : 2);
}

} // namespace

template <Function function, auto member, class... Parameters>
struct Tap::Forwarder<function, member, ze_result_t (*)(Parameters...)> {
  static ze_result_t call(Parameters... values) {
    void* const arguments[] = {static_cast<void*>(&values)...};
    const std::optional<ze_result_t> injected = live_->enter(function, arguments);
    const ze_result_t result = injected ? *injected : (live_->driver_->*member)(values...);
    live_->leave(function, arguments, result, injected.has_value());
    return result;
  }
};

const Driver& Tap::interpose(const Driver& driver) {
  static const Driver table = {
  // NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define ZESIM_DRIVER_FUNCTION(name) &Forwarder<Function::name, &Driver::name, decltype(Driver::name)>::call,
#include "support/ze_driver_functions.inc"
#undef ZESIM_DRIVER_FUNCTION
  };
  driver_ = &driver;
  return table;
}

Tap::Tap(bool ignoresOwners) : ignoresOwners_(ignoresOwners) {
  if (live_)
    throw std::logic_error("only one tap can live at a time");
  live_ = this;
}

Tap::~Tap() {
  live_ = nullptr;
}

void Tap::nameDevice(ze_device_handle_t handle, const Device& device) {
  const std::lock_guard lock(mutex_);
  devices_[handle] = device;
}

void Tap::actIn(const std::string& name) {
  const std::lock_guard lock(mutex_);
  contextName_ = name;
}

Tap::Window::Window(Tap* tap, const std::optional<topology::CallFault>& fault)
    : tap_(tap), start_(std::chrono::steady_clock::now()) {
  if (!tap_)
    return;
  const std::lock_guard lock(tap_->mutex_);
  tap_->inWindow_ = true;
  tap_->fault_ = fault;
}

Tap::Window::~Window() {
  if (!tap_)
    return;
  const std::lock_guard lock(tap_->mutex_);
  tap_->inWindow_ = false;
  tap_->traffic_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Tap::isResidencyOnOwner(Function function, Arguments arguments) {
  if (function != Function::zeContextMakeMemoryResident)
    return false;
  const Block* block = blockAt(argument<void*>(arguments, 2));
  return block && block->owner == devices_[argument<ze_device_handle_t>(arguments, 1)];
}

std::optional<ze_result_t> Tap::enter(Function function, Arguments arguments) {
  const std::lock_guard lock(mutex_);
  if (const void* freed = freedBy(function, arguments))
    beingFreed_.insert(blocks_.extract(freed));
  if (!inWindow_ || (ignoresOwners_ && isResidencyOnOwner(function, arguments)))
    return std::nullopt;
  traffic_.calls.push_back(function);
  if (fault_ && isKindOf(function, fault_->function) && --fault_->nth == 0)
    return std::exchange(fault_, std::nullopt)->result;
  return std::nullopt;
}

void Tap::leave(Function function, Arguments arguments, ze_result_t result, bool injected) {
  using enum Function;
  const auto device = [&](size_t index) { return argument<ze_device_handle_t>(arguments, index); };
  const std::lock_guard lock(mutex_);
  if (const void* freed = freedBy(function, arguments))
    if (auto block = beingFreed_.extract(freed); result != ZE_RESULT_SUCCESS)
      blocks_.insert(std::move(block));
  if (function == zeDeviceCanAccessPeer || function == zeDeviceGetP2PProperties)
    traffic_.questions.push_back({function, {devices_[device(0)], devices_[device(1)]}, result});
  if (result != ZE_RESULT_SUCCESS) {
    if (injected || result != ZE_RESULT_NOT_READY)
      traffic_.failures.push_back({function, result, injected});
    return;
  }

  ++successes_[static_cast<size_t>(function)];
  if (function == zeContextCreate || function == zeContextCreateEx) {
    if (!contextName_.empty())
      contexts_[*argument<ze_context_handle_t*>(arguments, function == zeContextCreate ? 2 : 4)] = contextName_;
  } else if (function == zeMemAllocDevice) {
    const void* base = *argument<void**>(arguments, 5);
    changedBlocks_.insert(base);
    // Several of the adapter's contexts may share the driver's default one, or one that it made as it started.
    const auto created = contexts_.find(argument<ze_context_handle_t>(arguments, 0));
    blocks_[base] = {base, argument<size_t>(arguments, 2), created != contexts_.end() ? created->second : contextName_,
                     devices_[device(4)]};
  } else if (function == zeContextMakeMemoryResident || function == zeContextEvictMemory) {
    setResident(argument<void*>(arguments, 2), device(1), function == zeContextMakeMemoryResident);
  }
}

Block* Tap::blockAt(const void* address) {
  const auto next = blocks_.upper_bound(address);
  return next != blocks_.begin() && std::prev(next)->second.contains(address, 1) ? &std::prev(next)->second : nullptr;
}

/// Residency is a flag for each card: one eviction undoes any number of requests by its tiles.
void Tap::setResident(const void* address, ze_device_handle_t device, bool resident) {
  Block* block = blockAt(address);
  const topology::CardIndex card = devices_[device].card;
  if (!block || block->owner.card == card)
    return;
  changedBlocks_.insert(block->base);
  std::erase(block->peers, card);
  if (resident)
    block->peers.insert(std::ranges::lower_bound(block->peers, card), card);
}

Traffic Tap::take(const std::vector<const void*>* wanted) {
  const std::lock_guard lock(mutex_);
  Traffic traffic = std::exchange(traffic_, {});
  std::set<const void*> bases = std::exchange(changedBlocks_, {});
  if (wanted) {
    for (const void* address : *wanted)
      if (const Block* block = blockAt(address))
        bases.insert(block->base);
    for (const void* base : bases)
      if (const auto found = blocks_.find(base); found != blocks_.end())
        traffic.blocks.push_back(found->second);
  } else {
    traffic.blocks.reserve(blocks_.size());
    for (const auto& entry : blocks_)
      traffic.blocks.push_back(entry.second);
  }
  traffic.blocksLeftOut = blocks_.size() - traffic.blocks.size();
  return traffic;
}

Violations Tap::leaks() {
  using enum Function;
  const std::lock_guard lock(mutex_);
  const auto calls = [&](auto... functions) { return (successes_[static_cast<size_t>(functions)] + ...); };
  // Device memory is followed block by block. An extension can make events unseen, so a balance can be negative.
  const std::pair<const char*, int64_t> balances[] = {
      {"allocations", calls(zeMemAllocDevice, zeMemAllocHost, zeMemAllocShared) - calls(zeMemFree, zeMemFreeExt) -
                          std::ssize(blocks_)},
      {"events", calls(zeEventCreate, zeEventCounterBasedCreate) - calls(zeEventDestroy)},
      {"event pools", calls(zeEventPoolCreate) - calls(zeEventPoolDestroy)},
      {"command lists", calls(zeCommandListCreate, zeCommandListCreateImmediate) - calls(zeCommandListDestroy)},
      {"command queues", calls(zeCommandQueueCreate) - calls(zeCommandQueueDestroy)},
      {"fences", calls(zeFenceCreate) - calls(zeFenceDestroy)},
      {"kernels", calls(zeKernelCreate) - calls(zeKernelDestroy)},
      {"modules", calls(zeModuleCreate) - calls(zeModuleDestroy)},
      {"contexts", calls(zeContextCreate, zeContextCreateEx) - calls(zeContextDestroy)}};
  Violations leaks;
  for (const auto& [kind, alive] : balances)
    if (alive > 0)
      leaks.push_back({Invariant::Leak, kind, fmt::format("{} left in the driver at the end: {}", kind, alive)});
  return leaks;
}

} // namespace zesim::proof
