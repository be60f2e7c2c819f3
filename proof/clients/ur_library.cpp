#include "proof/clients/ur_library.h"

#include <algorithm>
#include <array>

namespace zesim::proof {

UrLibrary::UrLibrary(const std::function<void*(const char* name)>& find) {
  const auto function = [&](const char* name) { return UrFunction(name, find(name)); };
#define ZESIM_UR_FUNCTION(name) name = function(#name);
#include "proof/clients/ur_functions.inc"
  ZESIM_UR_FUNCTION(urPrintResult)
  ZESIM_UR_FUNCTION(urEnqueueKernelLaunchWithArgsExp)
#undef ZESIM_UR_FUNCTION

  // Several releases give one version number. But a loader exports a printer for each type, so it shows which types its
  // signatures can have.
  platformsOfOneAdapter = find("urGetAdapterProcAddrTable") != nullptr;
  launchHasPropertyList = find("urPrintKernelLaunchProperty") != nullptr;
  launchTakesArguments = find("urPrintKernelLaunchExtProperties") != nullptr;
  buildHasFlags = find("urPrintExpProgramFlags") != nullptr;
  release = urEnqueueKernelLaunchWithArgsExp            ? "main"
            : platformsOfOneAdapter                     ? "2025.3"
            : find("urEnqueueUSMDeviceAllocExp")        ? "2025.2"
            : find("urEnqueueEventsWaitWithBarrierExt") ? "2025.1"
                                                        : "2024.2";
}

std::string UrLibrary::nameOf(ur::Code code) const {
  std::array<char, 128> text{};
  if (urPrintResult)
    urPrintResult(code, text.data(), text.size(), nullptr);
  constexpr std::string_view prefix = "UR_RESULT_ERROR_";
  const std::string_view name = text.data();
  return name.starts_with(prefix) ? std::string(name.substr(prefix.size())) : "code " + std::to_string(code);
}

void UrLibrary::fail(const UrFunction& function, ur::Code code) const {
  const std::string name = nameOf(code);
  const auto known = std::ranges::find(resultNames(), name);
  throw CallFailed{known == resultNames().end() ? Result::Other : static_cast<Result>(known - resultNames().begin()),
                   name, function.name()};
}

std::vector<void*> UrLibrary::platformsOf(void* adapter) const {
  return platformsOfOneAdapter ? list(urPlatformGet, adapter) : list(urPlatformGet, &adapter, uint32_t{1});
}

} // namespace zesim::proof
