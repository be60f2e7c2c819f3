#pragma once

#include "adapter/core/error.h"
#include "adapter/core/object.h"

#include <ur_api.h>

#include <vector>

namespace zesim::adapter {
class Adapter;
class Buffer;
class CommandBuffer;
class Context;
class Device;
class Event;
class Kernel;
class PhysicalMemory;
class Platform;
class Program;
class Queue;
class UsmPool;
} // namespace zesim::adapter

/// What all entry points share: turning handles into objects, and exceptions into result codes.
namespace zesim::adapter::ur {

/// Ends the entry point with `result`. The message becomes the thread's last error.
[[noreturn]] void refuse(ur_result_t result, const char* message);

inline void demand(bool condition, ur_result_t result, const char* message) {
  if (!condition)
    refuse(result, message);
}

/// Call in a catch block. Notes the exception as the thread's last error.
ur_result_t resultOfException() noexcept;

/// Notes, as the thread's last error, that a query ended with `result` and no answer.
ur_result_t unanswered(ur_result_t result);

/// Why the calling thread's last failed call failed. Plain data, because calls come after thread-local destructors.
struct LastError {
  char message[512];
  int32_t driverResult;
};
LastError& lastError();

/// Runs the body of an entry point, which returns nothing or, if it is a query, a result.
template <class Body>
ur_result_t guard(Body body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return UR_RESULT_SUCCESS;
    } else {
      const ur_result_t result = body();
      return result == UR_RESULT_SUCCESS ? result : unanswered(result);
    }
  } catch (...) {
    return resultOfException();
  }
}

// Declared only, to say which class is behind each kind of handle.
Adapter* classBehind(ur_adapter_handle_t);
Buffer* classBehind(ur_mem_handle_t);
CommandBuffer* classBehind(ur_exp_command_buffer_handle_t);
Context* classBehind(ur_context_handle_t);
Device* classBehind(ur_device_handle_t);
Event* classBehind(ur_event_handle_t);
Kernel* classBehind(ur_kernel_handle_t);
PhysicalMemory* classBehind(ur_physical_mem_handle_t);
Platform* classBehind(ur_platform_handle_t);
Program* classBehind(ur_program_handle_t);
Queue* classBehind(ur_queue_handle_t);
UsmPool* classBehind(ur_usm_pool_handle_t);

template <class Handle>
auto* objectOrNull(Handle handle) {
  return static_cast<decltype(classBehind(handle))>(reinterpret_cast<Object*>(handle));
}

template <class Handle>
auto& object(Handle handle) {
  if (!handle)
    refuse(UR_RESULT_ERROR_INVALID_NULL_HANDLE, "a handle is null");
  return *objectOrNull(handle);
}

template <class Handle>
Handle handleOf(decltype(classBehind(Handle{})) object) {
  return reinterpret_cast<Handle>(static_cast<Object*>(object));
}

template <class T>
T* notNull(T* pointer) {
  if (!pointer)
    refuse(UR_RESULT_ERROR_INVALID_NULL_POINTER, "a required pointer is null");
  return pointer;
}

template <class Handle>
auto objects(const Handle* handles, uint32_t count) {
  std::vector<decltype(classBehind(Handle{}))> all;
  all.reserve(count);
  for (uint32_t index = 0; index < count; ++index)
    all.push_back(&object(notNull(handles)[index]));
  return all;
}

/// Gives the caller a new object's only reference.
template <class Handle, class T>
void handOut(Handle* out, Ref<T> made) {
  notNull(out);
  *out = handleOf<Handle>(made.leak());
}

template <class Handle>
ur_result_t retain(Handle handle) {
  return guard([&] { object(handle).retain(); });
}

template <class Handle>
ur_result_t release(Handle handle) {
  return guard([&] {
    auto& released = object(handle);
    if (released.drop())
      delete &released;
  });
}

/// Unified Runtime's count-then-values protocol, over a list of unique_ptr or plain pointers.
template <class Handle, class List>
void listHandles(const List& list, uint32_t capacity, Handle* handles, uint32_t* count) {
  demand(capacity > 0 || !handles, UR_RESULT_ERROR_INVALID_SIZE, "an array was given with no room in it");
  if (count)
    *count = static_cast<uint32_t>(list.size());
  for (size_t index = 0; handles && index < capacity && index < list.size(); ++index)
    handles[index] = handleOf<Handle>(&*list[index]);
}

/// The structure of that type in a pNext chain, or null.
template <class T>
const T* findInChain(const void* chain, ur_structure_type_t type) {
  for (const auto* link = static_cast<const ur_base_desc_t*>(chain); link;
       link = static_cast<const ur_base_desc_t*>(link->pNext))
    if (link->stype == type)
      return reinterpret_cast<const T*>(link);
  return nullptr;
}

template <class Handle, class Properties>
Native<Handle> fromNative(ur_native_handle_t handle, const Properties* properties) {
  demand(handle != 0, UR_RESULT_ERROR_INVALID_NULL_HANDLE, "the native handle is null");
  return {reinterpret_cast<Handle>(handle), properties && properties->isNativeHandleOwned};
}

inline ur_native_handle_t toNative(const void* handle) {
  return reinterpret_cast<ur_native_handle_t>(handle);
}

} // namespace zesim::adapter::ur
