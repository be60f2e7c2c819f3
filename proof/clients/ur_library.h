#pragma once

#include "proof/clients/ur_abi.h"
#include "proof/steps/outcome.h"

#include <functional>

namespace zesim::proof {

/// One function of Unified Runtime. Its parameters are those of the arguments, so each must have the right width.
class UrFunction {
public:
  UrFunction() = default;
  UrFunction(const char* name, void* address) : name_(name), address_(address) {}

  explicit operator bool() const { return address_ != nullptr; }
  const char* name() const { return name_; }

  /// The call is not of the declared type, whose handles point at structures, but it has that type's ABI.
  template <class... Arguments>
  __attribute__((no_sanitize("undefined"))) ur::Code operator()(Arguments... arguments) const {
    return reinterpret_cast<ur::Code (*)(Arguments...)>(address_)(arguments...);
  }

private:
  const char* name_ = "";
  void* address_ = nullptr;
};

/// The functions of a Unified Runtime, found by name, and the forms that they have in its release.
struct UrLibrary {
  /// `find` gives null for a name that the library lacks.
  explicit UrLibrary(const std::function<void*(const char* name)>& find);

  /// "INVALID_SIZE"
  std::string nameOf(ur::Code code) const;

  /// Throws CallFailed.
  template <class... Arguments>
  void call(const UrFunction& function, Arguments... arguments) const {
    if (!function)
      throw CallFailed{Result::Other, "a missing function", function.name()};
    if (const ur::Code code = function(arguments...); code != ur::success)
      fail(function, code);
  }

  /// Calls `function(first..., capacity, handles, count)` for the count, then for the handles.
  template <class... First>
  std::vector<void*> list(const UrFunction& function, First... first) const {
    uint32_t count = 0;
    call(function, first..., uint32_t{0}, nullptr, &count);
    std::vector<void*> handles(count);
    if (count > 0)
      call(function, first..., count, handles.data(), nullptr);
    return handles;
  }

  std::vector<void*> platformsOf(void* adapter) const;

#define ZESIM_UR_FUNCTION(name) UrFunction name;
#include "proof/clients/ur_functions.inc"
#undef ZESIM_UR_FUNCTION
  UrFunction urPrintResult, urEnqueueKernelLaunchWithArgsExp;

  /// "2024.2", "2025.1", "2025.2" or "2025.3": the latest of those that it is no older than. After them, "main".
  std::string_view release;
  bool platformsOfOneAdapter = false; ///< else urPlatformGet takes a list
  bool launchHasPropertyList = false;
  bool launchTakesArguments = false; ///< and urKernelSetArg* may be gone
  bool buildHasFlags = false;

private:
  [[noreturn]] void fail(const UrFunction& function, ur::Code code) const;
};

} // namespace zesim::proof
