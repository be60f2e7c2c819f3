#include "proof/steps/steps.h"

#include <algorithm>
#include <utility>

namespace zesim::proof {

const std::vector<std::string_view>& resultNames() {
  static const std::vector<std::string_view> names = {
      "SUCCESS",          "INVALID_OPERATION",   "INVALID_DEVICE",       "INVALID_VALUE",
      "INVALID_ARGUMENT", "INVALID_USM_SIZE",    "OUT_OF_DEVICE_MEMORY", "OUT_OF_HOST_MEMORY",
      "DEVICE_LOST",      "UNSUPPORTED_FEATURE", "ADAPTER_SPECIFIC",     "OTHER"};
  return names;
}

std::string_view nameOf(Result result) {
  return resultNames()[static_cast<size_t>(result)];
}

Result resultFor(ze_result_t driverResult) {
  switch (driverResult) {
  case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
    return Result::OutOfDeviceMemory;
  case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
    return Result::OutOfHostMemory;
  case ZE_RESULT_ERROR_DEVICE_LOST:
    return Result::DeviceLost;
  case ZE_RESULT_ERROR_INVALID_ARGUMENT:
    return Result::InvalidArgument;
  case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:
    return Result::UnsupportedFeature;
  // Unified Runtime has codes for these, which steps do not tell apart.
  case ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET:
  case ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE:
  case ZE_RESULT_ERROR_UNINITIALIZED:
  case ZE_RESULT_ERROR_UNSUPPORTED_SIZE:
  case ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT:
  case ZE_RESULT_ERROR_INVALID_SIZE:
  case ZE_RESULT_ERROR_INVALID_NATIVE_BINARY:
  case ZE_RESULT_ERROR_INVALID_KERNEL_NAME:
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX:
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE:
  case ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION:
  case ZE_RESULT_ERROR_OVERLAPPING_REGIONS:
    return Result::Other;
  default:
    return Result::AdapterSpecific;
  }
}

bool Threads::operator==(const Threads&) const = default;

const std::vector<std::string_view>& actionNames() {
  static const std::vector<std::string_view> names = {
      "start", "context", "release", "allocate", "buffer",  "free",  "enable", "disable", "query",  "copy",
      "move",  "queue",   "fill",    "launch",   "barrier", "write", "read",   "map",     "threads"};
  return names;
}

const Submission* submissionOf(const Operation& operation) {
  return std::visit(
      [](const auto& step) -> const Submission* {
        if constexpr (requires { step.on; })
          return &step.on;
        else
          return nullptr;
      },
      operation);
}

Submission* submissionOf(Operation& operation) {
  return const_cast<Submission*>(submissionOf(std::as_const(operation)));
}

Operand sourceOf(const Operation& operation) {
  return std::visit(
      [](const auto& step) -> Operand {
        if constexpr (requires { step.from; })
          return {step.from, step.source()};
        else
          return {};
      },
      operation);
}

Operand targetOf(const Operation& operation) {
  return std::visit(
      [](const auto& step) -> Operand {
        if constexpr (requires { step.to; })
          return {step.to, step.target()};
        else
          return {};
      },
      operation);
}

std::vector<Device*> devicesIn(Operation& operation) {
  std::vector<Device*> devices;
  if (const auto* allocate = as<Allocate>(operation); allocate && allocate->kind == MemoryKind::Host)
    return devices;
  std::visit(
      [&](auto& step) {
        if constexpr (requires { step.devices; })
          for (Device& device : step.devices)
            devices.push_back(&device);
        else if constexpr (requires { step.device; })
          devices = {&step.device};
        else if constexpr (requires { step.on; })
          devices = {&step.on.device};
        else if constexpr (requires { step.accessor; })
          devices = {&step.accessor, &step.owner};
      },
      operation);
  return devices;
}

std::vector<std::string_view> namesUsedBy(const Operation& operation) {
  std::vector<std::string_view> names;
  std::visit(
      [&](const auto& step) {
        if constexpr (requires { step.context; }) {
          names = {step.context};
        } else if constexpr (requires { step.on; }) {
          names = {sourceOf(operation).name, targetOf(operation).name, step.on.queue};
          names.insert(names.end(), step.on.after.begin(), step.on.after.end());
          std::erase(names, "");
        } else if constexpr (requires { step.steps; }) {
          std::vector<std::string_view> own;
          for (const Step& inner : step.steps) {
            for (const std::string_view name : namesUsedBy(inner.operation))
              if (std::ranges::count(own, name) == 0)
                names.push_back(name);
            own.push_back(nameMadeBy(inner.operation));
          }
        } else if constexpr (requires { step.name; } && !requires { step.devices; }) {
          names = {step.name};
        }
      },
      operation);
  return names;
}

std::string_view nameMadeBy(const Operation& operation) {
  return std::visit(
      [](const auto& step) -> std::string_view {
        if constexpr (requires { step.context; } || requires { step.devices; })
          return step.name;
        else if constexpr (requires { step.on; })
          return step.on.event;
        else
          return {};
      },
      operation);
}

std::vector<Device> devicesOf(const topology::Topology& machine, bool flat) {
  std::vector<Device> devices;
  for (topology::CardIndex card = 0; card < machine.cards.size(); ++card) {
    const uint32_t tiles = machine.cards[card].properties.tiles;
    if (tiles == 1 || !flat)
      devices.push_back({card});
    for (uint32_t tile = 0; tiles > 1 && tile < tiles; ++tile)
      devices.push_back({card, tile});
  }
  return devices;
}

} // namespace zesim::proof
