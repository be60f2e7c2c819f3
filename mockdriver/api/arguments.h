#pragma once

#include "mockdriver/api/structures.h"
#include "mockdriver/model/work/command_list.h"

#include <algorithm>
#include <cstring>

/// Level Zero's conventions for arguments, each in one place.
namespace zesim::api {

[[noreturn]] void refuseNull(Machine& machine, std::string_view parameter);

/// What a pointer that must not be null points at. `parameter` is its name in the specification.
template <class T>
T& required(Machine& machine, T* pointer, std::string_view parameter) {
  if (!pointer)
    refuseNull(machine, parameter);
  checkStructure(machine, *pointer);
  return *pointer;
}
inline void requirePointer(Machine& machine, const void* pointer, std::string_view parameter) {
  if (!pointer)
    refuseNull(machine, parameter);
}

/// Reports `invalid-argument` and ends the call.
[[noreturn]] void refuseArgument(Machine& machine, ze_result_t result, std::string message);
/// Refuses an enumerator, or a combination of flags, above the largest that the specification defines.
void requireAtMost(Machine& machine, uint32_t value, uint32_t largest, std::string_view parameter);

/// For the queries that Intel's driver fails, or crashes in, if they have a count above 0 and no array. The
/// specification allows that call, and the driver's other queries take it.
void requireArray(Machine& machine, const uint32_t* count, const void* items,
                  ze_result_t result = ZE_RESULT_ERROR_INVALID_ARGUMENT);

/// The count-then-items protocol: a count of 0, or no array, asks how many there are. Calls `fill(item, index)`.
template <class Item, class Fill>
void enumerate(Machine& machine, uint32_t* count, Item* items, size_t available, Fill fill) {
  uint32_t& wanted = required(machine, count, "pCount");
  const bool asksForCount = wanted == 0;
  if (asksForCount || wanted > available)
    wanted = static_cast<uint32_t>(available);
  for (size_t i = 0; items && !asksForCount && i < wanted; ++i) {
    checkStructure(machine, items[i]);
    fill(items[i], i);
  }
}

/// The same for the handles of a sequence of objects.
template <class Handle, class Objects>
void enumerateHandles(Machine& machine, uint32_t* count, Handle* handles, const Objects& objects) {
  enumerate(machine, count, handles, objects.size(),
            [&](Handle& handle, size_t i) { handle = objects[i]->template as<Handle>(); });
}

/// The objects behind an array of handles.
template <class T, class Handle>
std::vector<T*> getAll(Machine& machine, uint32_t count, Handle* handles, std::string_view parameter) {
  if (count != 0 && !handles)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_SIZE, std::string(parameter) + " is null but its count is not 0");
  std::vector<T*> objects(count);
  for (uint32_t i = 0; i < count; ++i)
    objects[i] = &machine.get<T>(handles[i]);
  return objects;
}

/// The three arguments that end most appends.
model::Events eventsOf(Machine& machine, ze_event_handle_t signal, uint32_t waitCount, ze_event_handle_t* waits);

/// A new stream for a queue or an immediate list.
std::shared_ptr<model::Stream> streamFor(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                                         const ze_command_queue_desc_t* desc);

/// The structure of type `wanted` in the extension chain of `head`, or null. Some clients leave `stype` and `pNext`
/// uninitialised, so the chain is followed only if `head` is of type `own`.
template <class Extension, class Head>
Extension* findExtension(const Head& head, uint32_t own, uint32_t wanted) {
  if (typeOf(head) != own)
    return nullptr;
  const auto* link = static_cast<const ze_base_desc_t*>(head.pNext);
  while (link && typeOf(*link) != wanted)
    link = static_cast<const ze_base_desc_t*>(link->pNext);
  return reinterpret_cast<Extension*>(const_cast<ze_base_desc_t*>(link));
}

/// Fills a properties structure, keeping the caller's `stype` and `pNext`.
template <class Properties>
void answer(Properties& properties, const Properties& values) {
  constexpr size_t head = sizeof(ze_base_properties_t);
  std::memmove(reinterpret_cast<char*>(&properties) + head, reinterpret_cast<const char*>(&values) + head,
               sizeof values - head);
}

/// The size-then-text protocol: the size counts the terminating zero, and a size of 0 stands for enough.
void giveString(Machine& machine, const std::string& text, size_t* size, char* out);

/// Copies text into a fixed array, cut short if need be.
template <size_t size>
void copyText(char (&to)[size], std::string_view text) {
  to[text.copy(to, size - 1)] = '\0';
}

} // namespace zesim::api
