// Stack capture cheap enough for every call.
//
// Unwinding takes microseconds, so each stack is unwound once and remembered with the places where its return
// addresses lay. A later call from the same depth has the same stack if those places still hold those addresses.

#include "mockdriver/host/call.h"

#include <unwind.h>

#include <array>
#include <atomic>

namespace zesim::host {
namespace {

constexpr size_t maxFrames = 48;

struct Remembered {
  Stack stack;
  std::vector<const uintptr_t*> slots; ///< where each frame's return address lay
  const void* frame = nullptr;
  Remembered* next = nullptr;
};

/// Append-only lists, so that readers need no lock and a fork finds none held. Keyed by the innermost frames.
std::array<std::atomic<Remembered*>, 4096> buckets;

/// Reads in order and stops at the first difference, so it follows only frames that are really there.
__attribute__((no_sanitize("address", "thread"))) bool stillHolds(const Remembered& entry) {
  const uintptr_t* const* slots = entry.slots.data();
  const uintptr_t* frames = entry.stack.frames.data();
  for (size_t i = 0, count = entry.slots.size(); i < count; ++i)
    if (*slots[i] != frames[i])
      return false;
  return true;
}

/// On x86-64 the return address lies just below the canonical frame address.
const uintptr_t* returnSlot(uintptr_t frame) {
  return reinterpret_cast<const uintptr_t*>(frame) - 1;
}

__attribute__((no_sanitize("address", "thread"))) _Unwind_Reason_Code rememberFrame(_Unwind_Context* context,
                                                                                    void* data) {
  auto& entry = *static_cast<Remembered*>(data);
  const uintptr_t frame = _Unwind_GetCFA(context);
  if (frame < reinterpret_cast<uintptr_t>(entry.frame))
    return _URC_NO_REASON;
  int interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0 || interrupted || *returnSlot(frame) != address)
    return _URC_END_OF_STACK;
  entry.slots.push_back(returnSlot(frame));
  entry.stack.frames.push_back(address);
  return entry.slots.size() < maxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

__attribute__((no_sanitize("address", "thread"))) const Stack* captureStack(const void* frame) {
  const auto depth = reinterpret_cast<uintptr_t>(frame);
  const uintptr_t hash = (depth ^ *returnSlot(depth) << 16) * 0x9e3779b97f4a7c15;
  std::atomic<Remembered*>& bucket = buckets[(hash >> 40) % buckets.size()];
  for (const Remembered* entry = bucket.load(std::memory_order_acquire); entry; entry = entry->next)
    if (entry->frame == frame && stillHolds(*entry))
      return &entry->stack;

  auto* entry = new Remembered{.frame = frame, .next = bucket.load()};
  _Unwind_Backtrace(rememberFrame, entry);
  while (!bucket.compare_exchange_weak(entry->next, entry)) {
  }
  return &entry->stack;
}

} // namespace

Site Call::site() {
  if (!stack_ && frame_)
    stack_ = captureStack(frame_);
  return {function_, stack_};
}

Stack interruptedStack() {
  Stack stack;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        std::vector<uintptr_t>& frames = static_cast<Stack*>(data)->frames;
        int interrupted = 0;
        const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
        // Readers step back from a return address into the call; the interrupted instruction needs no such step.
        if (interrupted || (!frames.empty() && address != 0))
          frames.push_back(interrupted ? address + 1 : address);
        return frames.size() < maxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  return stack;
}

} // namespace zesim::host
