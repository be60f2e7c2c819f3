#include "proof/steps/steps.h"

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

std::vector<Device*> devicesIn(Operation& operation) {
  std::vector<Device*> devices;
  std::visit(
      [&](auto& step) {
        if constexpr (requires { step.devices; })
          for (Device& device : step.devices)
            devices.push_back(&device);
        else if constexpr (requires { step.device; })
          devices = {&step.device};
        else if constexpr (requires { step.accessor; })
          devices = {&step.accessor, &step.owner};
      },
      operation);
  return devices;
}

std::vector<std::string_view> namesUsedBy(const Operation& operation) {
  using Names = std::vector<std::string_view>;
  return std::visit(Overloaded{[](const ReleaseContext& step) { return Names{step.name}; },
                               [](const Allocate& step) { return Names{step.context}; },
                               [](const CreateBuffer& step) { return Names{step.context}; },
                               [](const Free& step) { return Names{step.name}; },
                               [](const Copy& step) { return Names{step.from, step.to}; },
                               [](const Move& step) { return Names{step.name}; }, [](const auto&) { return Names{}; }},
                    operation);
}

std::string_view nameMadeBy(const Operation& operation) {
  using Name = std::string_view;
  return std::visit(Overloaded{[](const CreateContext& step) { return Name(step.name); },
                               [](const Allocate& step) { return Name(step.name); },
                               [](const CreateBuffer& step) { return Name(step.name); },
                               [](const auto&) { return Name(); }},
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
