#pragma once

#include "mockdriver/model/machine.h"

#include <array>
#include <type_traits>

/// The boundary between Level Zero's C functions and the model.
///
/// An entry point's body is a function of the same name that takes the machine first and returns a result code or
/// nothing. It runs with the machine's lock held, and ends early by Core::refuse. `ZESIM_ENTRY` wraps it.
namespace zesim::api {

using model::Machine;
using model::Rule;

/// The C function for each Function; null where it is not simulated.
using EntryTable = std::array<void*, functionCount>;
const EntryTable& entryTable();

/// Finds the machine, counts the call, applies faults, runs `body` and turns what it throws into a result code.
ze_result_t dispatch(host::Call& call, ze_result_t (*body)(Machine&, const void*), const void* closure) noexcept;

/// Reports the `unsupported` warning for the current call, or for a feature of it, and ends the call.
[[noreturn]] void refuseUnsupported(Machine& machine, std::string_view feature = {});

template <class T>
host::Argument argumentOf(T value) {
  using Type = host::Argument::Type;
  using Pointee = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (std::is_integral_v<T>)
    return {sizeof(T) == 8 ? Type::Wide : Type::Number, static_cast<uint64_t>(value)};
  else if constexpr (std::is_pointer_v<T> && std::is_void_v<Pointee>)
    return {Type::Address, reinterpret_cast<uintptr_t>(value)};
  else if constexpr (std::is_pointer_v<T> && !requires { sizeof(Pointee); }) // handles point at incomplete types
    return {Type::Handle, reinterpret_cast<uintptr_t>(value)};
  else
    return {};
}

/// `body` takes the machine, and returns a result code or nothing.
template <class Body>
ze_result_t dispatch(host::Call& call, const Body& body) {
  const auto run = [](Machine& machine, const void* closure) {
    if constexpr (std::is_void_v<std::invoke_result_t<Body, Machine&>>) {
      (*static_cast<const Body*>(closure))(machine);
      return ZE_RESULT_SUCCESS;
    } else {
      return (*static_cast<const Body*>(closure))(machine);
    }
  };
  return dispatch(call, run, &body);
}

template <Function function, auto body, class... Arguments>
ze_result_t ZE_APICALL entry(Arguments... arguments) {
  const host::Argument raw[] = {argumentOf(arguments)...};
  host::Call call(function, __builtin_dwarf_cfa(), raw);
  return dispatch(call, [&](Machine& machine) { return body(machine, arguments...); });
}

/// The last argument only gives the C function's type, so that a body with other parameters does not compile.
template <Function function, auto body, class... Arguments>
void addEntry(EntryTable& table, ze_result_t (*)(Arguments...)) {
  table[static_cast<size_t>(function)] = reinterpret_cast<void*>(&entry<function, body, Arguments...>);
}

/// Inside an `add...Entries(EntryTable& table)` function.
#define ZESIM_ENTRY(name) addEntry<Function::name, name>(table, static_cast<decltype(&::name)>(nullptr))

void addDriverEntries(EntryTable& table);
void addDeviceEntries(EntryTable& table);
void addContextEntries(EntryTable& table);
void addMemoryEntries(EntryTable& table);
void addIpcEntries(EntryTable& table);
void addVirtualMemoryEntries(EntryTable& table);
void addQueueEntries(EntryTable& table);
void addCommandListEntries(EntryTable& table);
void addAppendEntries(EntryTable& table);
void addEventEntries(EntryTable& table);
void addFabricEntries(EntryTable& table);
void addSysmanEntries(EntryTable& table);
void addSysmanComponentEntries(EntryTable& table);
void addImageEntries(EntryTable& table);
void addModuleEntries(EntryTable& table);
void addKernelEntries(EntryTable& table);
// Only a build with the headers of specification 1.17 has these.
void addCounterEventEntries(EntryTable& table);
void addGraphEntries(EntryTable& table);
void addMutableListEntries(EntryTable& table);
void addNewerAppendEntries(EntryTable& table);
void addNewerDeviceEntries(EntryTable& table);

} // namespace zesim::api
