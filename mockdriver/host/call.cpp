// Stack capture cheap enough for every call.
//
// Unwinding takes microseconds, so each stack is unwound once and remembered with the places where its return
// addresses lay. A later call from the same depth has the same stack if those places still hold those addresses. If one
// does not, its index and value lead to the next stack to try, so a search takes one step for each fork in the path.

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
  uint64_t key = 0;
  std::array<std::atomic<Remembered*>, 4> branches{}; ///< by the next two bits of the key
};

/// A trie of keys that only grows, so that readers need no lock and a fork finds none held.
std::array<std::atomic<Remembered*>, 4096> roots;

uint64_t keyOf(uint64_t from, size_t index, uintptr_t value) {
  constexpr uint64_t golden = 0x9e3779b97f4a7c15;
  const uint64_t mixed = ((from + index) * golden ^ value) * golden;
  return mixed ^ mixed >> 32;
}

/// The link that holds the entry with the key, or else the null one where it belongs.
std::atomic<Remembered*>& linkFor(uint64_t key) {
  std::atomic<Remembered*>* link = &roots[key % roots.size()];
  for (uint64_t bits = key / roots.size();; bits /= 4) {
    Remembered* entry = link->load(std::memory_order_acquire);
    if (!entry || entry->key == key)
      return *link;
    link = &entry->branches[bits % 4];
  }
}

const Remembered* find(uint64_t key) {
  const Remembered* entry = linkFor(key).load(std::memory_order_acquire);
  return entry && entry->key == key ? entry : nullptr;
}

/// Reads in order and stops at the first difference, so it follows only frames that are really there.
__attribute__((no_sanitize("address", "thread"))) size_t framesThatHold(const Remembered& entry) {
  const uintptr_t* const* slots = entry.slots.data();
  const uintptr_t* frames = entry.stack.frames.data();
  size_t held = 0;
  while (held < entry.slots.size() && *slots[held] == frames[held])
    ++held;
  return held;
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
  uint64_t key = keyOf(depth, 0, *returnSlot(depth));
  const Remembered* nearest = nullptr;
  size_t held = 0;
  for (const Remembered* entry = find(key); entry && entry->frame == frame;) {
    held = framesThatHold(*entry);
    if (held == entry->slots.size())
      return &entry->stack;
    nearest = entry;
    key = keyOf(nearest->key, held, *nearest->slots[held]);
    if (!(entry = find(key)))
      entry = find(keyOf(nearest->key, held, 0));
  }

  auto* entry = new Remembered{.frame = frame};
  _Unwind_Backtrace(rememberFrame, entry);
  // Past a frame of another size, as with alloca, the place holds no return address but data that keeps changing.
  const bool otherLayout = nearest && (held >= entry->slots.size() || entry->slots[held] != nearest->slots[held]);
  entry->key = otherLayout ? keyOf(nearest->key, held, 0) : key;
  while (!find(entry->key)) {
    Remembered* none = nullptr;
    linkFor(entry->key).compare_exchange_strong(none, entry);
  }
  return &entry->stack;
}

} // namespace

Site Call::site() {
  if (!stack_ && frame_)
    stack_ = captureStack(frame_);
  return {function_, stack_};
}

size_t interruptedStack(std::span<uintptr_t> frames) {
  struct Walk {
    std::span<uintptr_t> frames;
    size_t count;
  } walk{frames, 0};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [found, count] = *static_cast<Walk*>(data);
        int interrupted = 0;
        const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
        // Readers step back from a return address into the call; the interrupted instruction needs no such step.
        if (interrupted || (count != 0 && address != 0))
          found[count++] = interrupted ? address + 1 : address;
        return count < found.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.count;
}

Stack interruptedStack() {
  Stack stack{std::vector<uintptr_t>(maxFrames)};
  stack.frames.resize(interruptedStack(stack.frames));
  return stack;
}

} // namespace zesim::host
