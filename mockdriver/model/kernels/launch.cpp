#include "mockdriver/model/kernels/launch.h"

#include "mockdriver/model/kernels/kernel_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace zesim::model {
namespace {

constexpr uint64_t launchLatencyNs = 5000;
/// Virtual time takes every work-item to be this long.
constexpr double cyclesPerItem = 100;

/// In instructions. So few take less time than to wake another thread.
constexpr double longestShortLaunch = 1 << 18;

double itemsOf(kernel::Extent groupCount, kernel::Extent groupSize) {
  double items = 1;
  for (size_t i = 0; i < 3; ++i)
    items *= static_cast<double>(groupCount[i]) * groupSize[i];
  return items;
}

uint64_t virtualNs(const Device& device, kernel::Extent groupCount, kernel::Extent groupSize) {
  const topology::Properties& card = device.properties();
  const double cycles = cyclesPerItem * itemsOf(groupCount, groupSize);
  const double lanes = 1.0 * card.slices * card.subslicesPerSlice * card.eusPerSubslice * card.simdWidth;
  return launchLatencyNs + static_cast<uint64_t>(std::min(cycles * 1000 / std::max(lanes * card.clockMhz, 1.0), 1e15));
}

void requireLiveModules(Core& core, const Kernel& kernel) {
  for (const std::shared_ptr<Object>& module : kernel.modules)
    if (module->destroyed)
      core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                  {.rule = Rule::InvalidHandle,
                   .message = fmt::format("kernel {} is launched after {} {} was destroyed", kernel.info().readableName,
                                          module == kernel.module ? "its" : "the linked", module->name()),
                   .sites = {{"destroyed", module->destroyedAt}}});
}

void checkLaunch(Core& core, const CommandList& list, const Kernel& kernel) {
  const auto misuse = [&](Rule rule, const std::string& what) {
    return Misuse{
        .rule = rule, .message = fmt::format("kernel {} {}", kernel.info().readableName, what), .object = &kernel};
  };
  if (!list.group().computes)
    core.refuse(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        misuse(Rule::InvalidArgument, fmt::format("is appended to {}, whose queue group only copies", list.name())));
  if (const Device& builtFor = kernel.module->device; &builtFor.card != &list.device.card)
    core.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                misuse(Rule::WrongContext,
                       fmt::format("was built for {} but is launched on {}", builtFor.name(), list.device.name())));
  if (kernel.context != list.context)
    core.report(misuse(ruleForMixing(*kernel.context, *list.context),
                       fmt::format("belongs to {} but is used in {}", kernel.context->name(), list.context->name())));
  requireLiveModules(core, kernel);
  if (const uint64_t limit = list.device.properties().localMemory; kernel.localBytes() > limit)
    core.refuse(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                misuse(Rule::InvalidArgument,
                       fmt::format("needs {} of local memory, and {} has {}", formatBytes(kernel.localBytes()),
                                   list.device.name(), formatBytes(limit))));
  if (const std::optional<size_t> unset = kernel.firstUnsetArgument())
    core.report(misuse(Rule::Suspicious, fmt::format("is launched with argument {} never set", *unset)));
}

class Launch : public Operation {
public:
  explicit Launch(Memory& memory) : memory_(memory) {
    name = "launch";
    isKernel = true;
  }

  void add(const CommandList& list, const Kernel& kernel, LaunchShape shape) {
    checkLaunch(memory_.core, list, kernel);
    parts_.push_back({{kernel.shared_from_this(), &kernel}, kernel.settings, shape});
    const kernel::Pace pace = kernel.code->pace(kernel.settings.groupSize, checksOf(memory_.core));
    const double items = itemsOf(shape.groupCount, kernel.settings.groupSize); // none, for an indirect launch
    isLong |= !pace.length || items == 0 || items * static_cast<double>(*pace.length) > longestShortLaunch;
    endsByItself &= !pace.polls;
    if (parts_.size() == 2)
      modulesOfSeveral_ = parts_[0].kernel->modules;
    if (parts_.size() >= 2)
      modulesOfSeveral_.insert(modulesOfSeveral_.end(), kernel.modules.begin(), kernel.modules.end());
    operands.reserve(kernel.info().parameters.size());
    for (const kernel::Parameter& parameter : kernel.info().parameters)
      if (parameter.kind == kernel::Parameter::Kind::Pointer)
        addArgument(memory_, *list.context, list.device, kernel.wordOf(parameter), operands);
    for (const auto& [index, image] : kernel.settings.images)
      addArgument(memory_, *list.context, list.device, image.second.address, operands);
    if (memory_.core.options.strict)
      for (const auto& pointer : kernel.code->followedPointers(kernel.settings.groupSize, checksOf(memory_.core)))
        followedPointers.emplace_back(pointer.valueIn(kernel.settings.arguments),
                                      pointer.written ? AccessMode::Write : AccessMode::Read);
  }

  void run(Command& command) const override {
    uint32_t count = UINT32_MAX;
    if (kernelCount)
      std::memcpy(&count, kernelCount, sizeof count);
    for (size_t i = 0; i < parts_.size() && i < count; ++i) {
      kernel::Extent groupCount = parts_[i].shape.groupCount;
      if (groupCounts)
        std::memcpy(groupCount.data(), groupCounts + i * sizeof(ze_group_count_t), sizeof groupCount);
      try {
        runPart(command, parts_[i], groupCount);
      } catch (const kernel::BuildError& error) {
        memory_.core.report({.rule = Rule::KernelUnsupported,
                             .message = error.what(),
                             .at = command.recorded.site,
                             .abandoned = fmt::format("kernel {} on {}", parts_[i].kernel->info().readableName,
                                                      command.stream->device.name())});
      } catch (const std::exception& error) {
        memory_.core.observer->failed(fmt::format("the simulator could not run kernel {}: {}",
                                                  parts_[i].kernel->info().readableName, error.what()));
      }
    }
  }

  /// The group counts of an indirect launch are not known in time, and count as none.
  uint64_t durationNs(const Command& command) const override {
    return virtualNs(command.stream->device, parts_[0].shape.groupCount, parts_[0].settings.groupSize);
  }

  std::span<const std::shared_ptr<Object>> objects() const override {
    return parts_.size() == 1 ? parts_[0].kernel->modules : modulesOfSeveral_;
  }

  std::optional<Pin::Use> possibleUse(const Command& command, const Allocation& allocation) const override {
    ze_kernel_indirect_access_flags_t indirectAccess = 0;
    for (const LaunchedKernel& part : parts_)
      indirectAccess |= part.settings.indirectAccess;
    return admissionOf(command, indirectAccess, allocation);
  }

  const LaunchedKernel& first() const { return parts_.front(); }

  // Where an indirect launch finds them.
  const std::byte* groupCounts = nullptr;
  const std::byte* kernelCount = nullptr;

private:
  void runPart(Command& command, const LaunchedKernel& part, kernel::Extent groupCount) const {
    Core& core = memory_.core;
    core.lock.assertHeld();
    KernelMemory memory(memory_, command, *part.kernel, part.settings);
    const kernel::Outcome outcome = core.lock.without([&] {
      kernel::Outcome ended = part.kernel->code->launch({.groupCount = groupCount,
                                                         .groupSize = part.settings.groupSize,
                                                         .globalOffset = part.settings.globalOffset,
                                                         .arguments = part.settings.arguments,
                                                         .memory = &memory,
                                                         .checks = checksOf(core),
                                                         .abandon = &core.stopping,
                                                         .pulse = &command.pulse});
      if (!ended.printed.empty()) {
        std::fwrite(ended.printed.data(), 1, ended.printed.size(), stdout);
        std::fflush(stdout);
      }
      return ended;
    });
    memory.finish(outcome);
  }

  Memory& memory_;
  std::vector<LaunchedKernel> parts_;
  std::vector<std::shared_ptr<Object>> modulesOfSeveral_; ///< empty for one kernel, which has its own list
};

} // namespace

std::shared_ptr<Operation> makeLaunch(const CommandList& list, const Kernel& kernel, LaunchShape shape) {
  const auto [x, y, z] = shape.groupCount;
  if (shape.cooperative && __uint128_t{x} * y * z > kernel.maxCooperativeGroups())
    list.memory.core.refuse(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        {.rule = Rule::InvalidArgument,
         .message = fmt::format("a cooperative launch has {} x {} x {} work-groups, but only {} can run at once", x, y,
                                z, kernel.maxCooperativeGroups())});
  auto launch = std::make_shared<Launch>(list.memory);
  launch->add(list, kernel, shape);
  return launch;
}

const LaunchedKernel* launchedBy(const Operation* operation) {
  const auto* launch = dynamic_cast<const Launch*>(operation);
  return launch && !launch->groupCounts ? &launch->first() : nullptr;
}

std::shared_ptr<Operation> makeIndirectLaunch(const CommandList& list, std::span<const Kernel* const> kernels,
                                              const ze_group_count_t* groupCounts, const uint32_t* kernelCount) {
  if (kernels.empty())
    return nullptr;
  auto launch = std::make_shared<Launch>(list.memory);
  for (const Kernel* kernel : kernels)
    launch->add(list, *kernel, {});
  const auto addCount = [&](const void* pointer, uint64_t size, std::string_view role) {
    const Range bounds = rangeAt(pointer, size);
    return launch->operands
        .emplace_back(makeOperand(list.memory, *list.context, list.device, AccessMode::Read, bounds, role))
        .first();
  };
  launch->groupCounts = addCount(groupCounts, kernels.size() * sizeof *groupCounts, "the group count");
  if (kernelCount)
    launch->kernelCount = addCount(kernelCount, sizeof *kernelCount, "the number of kernels");
  return launch;
}

} // namespace zesim::model
