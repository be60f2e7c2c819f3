#include "mockdriver/model/kernels/launch.h"

#include "mockdriver/model/kernels/kernel_memory.h"
#include "mockdriver/model/machine.h"
#include "mockdriver/model/memory/operand.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace zesim::model {
namespace {

constexpr uint64_t launchLatencyNs = 5000;
/// Virtual time takes every work-item to be this long.
constexpr double cyclesPerItem = 100;

uint64_t virtualNs(const Device& device, kernel::Extent groupCount, kernel::Extent groupSize) {
  const topology::Properties& card = device.properties();
  double cycles = cyclesPerItem;
  for (size_t i = 0; i < 3; ++i)
    cycles *= static_cast<double>(groupCount[i]) * groupSize[i];
  const double lanes = 1.0 * card.slices * card.subslicesPerSlice * card.eusPerSubslice * card.simdWidth;
  return launchLatencyNs + static_cast<uint64_t>(std::min(cycles * 1000 / std::max(lanes * card.clockMhz, 1.0), 1e15));
}

void requireLiveModule(Machine& machine, const Module& module, const kernel::KernelInfo& info) {
  if (module.destroyed)
    machine.refuse(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        {.rule = Rule::InvalidHandle,
         .message = fmt::format("kernel {} is launched after its {} was destroyed", readableName(info), module.name()),
         .sites = {{"destroyed", module.destroyedAt}}});
}

void checkLaunch(Machine& machine, const CommandList& list, const Kernel& kernel) {
  const auto misuse = [&](Rule rule, const std::string& what) {
    return Misuse{
        .rule = rule, .message = fmt::format("kernel {} {}", readableName(kernel.info()), what), .object = &kernel};
  };
  if (!list.group().computes)
    machine.refuse(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        misuse(Rule::InvalidArgument, fmt::format("is appended to {}, whose queue group only copies", list.name())));
  if (const Device& builtFor = kernel.module->device; &builtFor.card != &list.device.card)
    machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   misuse(Rule::WrongContext,
                          fmt::format("was built for {} but is launched on {}", builtFor.name(), list.device.name())));
  if (kernel.context != list.context)
    machine.report(misuse(Rule::WrongContext, fmt::format("belongs to {} but is used in {}", kernel.context->name(),
                                                          list.context->name())));
  requireLiveModule(machine, *kernel.module, kernel.info());
  if (const uint64_t limit = list.device.properties().localMemory; kernel.localBytes() > limit)
    machine.refuse(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                   misuse(Rule::InvalidArgument,
                          fmt::format("needs {} of local memory, and {} has {}", formatBytes(kernel.localBytes()),
                                      list.device.name(), formatBytes(limit))));
  if (const std::optional<size_t> unset = kernel.firstUnsetArgument())
    machine.report(misuse(Rule::Suspicious, fmt::format("is launched with argument {} never set", *unset)));
}

class Launch : public Operation {
public:
  Launch() {
    name = "launch";
    isLong = isKernel = true;
    durationNs = launchLatencyNs;
  }

  void add(Machine& machine, const CommandList& list, const Kernel& kernel, kernel::Extent groupCount) {
    checkLaunch(machine, list, kernel);
    parts_.push_back({kernel.module, kernel.code, kernel.settings, groupCount});
    // A pointer that leads nowhere, or to memory that the card cannot reach, is a mistake only once it is followed.
    for (const kernel::Parameter& parameter : kernel.info().parameters) {
      if (parameter.kind != kernel::Parameter::Kind::Pointer)
        continue;
      Allocation* allocation = machine.memory.find(reinterpret_cast<const void*>(kernel.wordOf(parameter)));
      if (allocation && &allocation->context->driver == &list.context->driver &&
          reaches(machine, list.device, *allocation))
        touches.push_back({.allocation = allocation->shared_from_this(),
                           .mode = Access::Mode::Argument,
                           .bounds = allocation->range});
    }
  }

  void run(Machine& machine, Command& command) const override {
    uint32_t count = UINT32_MAX;
    if (kernelCount)
      std::memcpy(&count, kernelCount, sizeof count);
    for (size_t i = 0; i < parts_.size() && i < count; ++i) {
      kernel::Extent groupCount = parts_[i].groupCount;
      if (groupCounts)
        std::memcpy(groupCount.data(), groupCounts + i * sizeof(ze_group_count_t), sizeof groupCount);
      try {
        runPart(machine, command, parts_[i], groupCount);
      } catch (const std::exception& error) {
        machine.report({.rule = Rule::KernelUnsupported,
                        .message = fmt::format("the simulator could not run kernel {}: {}",
                                               readableName(parts_[i].code->info()), error.what()),
                        .at = command.step.site});
      }
    }
  }

  void checkSubmission(Machine& machine) const override {
    for (const Part& part : parts_)
      requireLiveModule(machine, *part.module, part.code->info());
  }

  bool needs(const Object& object) const override {
    return std::ranges::any_of(parts_, [&](const Part& part) { return part.module.get() == &object; });
  }

  // Where an indirect launch finds them.
  const std::byte* groupCounts = nullptr;
  const std::byte* kernelCount = nullptr;

private:
  struct Part {
    std::shared_ptr<Module> module;
    std::shared_ptr<kernel::Kernel> code;
    KernelSettings settings;
    kernel::Extent groupCount;
  };

  static void runPart(Machine& machine, Command& command, const Part& part, kernel::Extent groupCount) {
    KernelMemory memory(machine, command, part.settings.indirectAccess);
    kernel::Outcome outcome;
    {
      const Machine::Unlocked unlocked(machine);
      outcome = part.code->launch({.groupCount = groupCount,
                                   .groupSize = part.settings.groupSize,
                                   .globalOffset = part.settings.globalOffset,
                                   .arguments = part.settings.arguments,
                                   .memory = &memory,
                                   .checks = checksOf(machine),
                                   .abandon = &machine.scheduler.stopping});
      if (!outcome.printed.empty()) {
        std::fwrite(outcome.printed.data(), 1, outcome.printed.size(), stdout);
        std::fflush(stdout);
      }
    }
    memory.finish(part.code->info(), outcome);
  }

  std::vector<Part> parts_;
};

} // namespace

std::shared_ptr<Operation> makeLaunch(Machine& machine, const CommandList& list, const Kernel& kernel,
                                      kernel::Extent groupCount) {
  auto launch = std::make_shared<Launch>();
  launch->add(machine, list, kernel, groupCount);
  launch->durationNs = virtualNs(list.device, groupCount, kernel.settings.groupSize);
  return launch;
}

std::shared_ptr<Operation> makeIndirectLaunch(Machine& machine, const CommandList& list,
                                              std::span<const Kernel* const> kernels,
                                              const ze_group_count_t* groupCounts, const uint32_t* kernelCount) {
  if (kernels.empty())
    return nullptr;
  auto launch = std::make_shared<Launch>();
  for (const Kernel* kernel : kernels)
    launch->add(machine, list, *kernel, {});
  const auto resolve = [&](const void* pointer, uint64_t size, std::string_view role) {
    return resolveOperand(machine, *list.context, list.device, {.bounds = rangeAt(pointer, size)}, role,
                          launch->touches)
        .bytes;
  };
  launch->groupCounts = resolve(groupCounts, kernels.size() * sizeof *groupCounts, "the group count");
  if (kernelCount)
    launch->kernelCount = resolve(kernelCount, sizeof *kernelCount, "the number of kernels");
  return launch;
}

} // namespace zesim::model
