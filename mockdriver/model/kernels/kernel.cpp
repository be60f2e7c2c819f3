#include "mockdriver/model/kernels/kernel.h"

#include "mockdriver/model/kernels/image.h"
#include "mockdriver/topology/properties.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace zesim::model {
namespace {

constexpr uint32_t suggestedItems = 256;
static_assert(topology::largestGroupSize <= kernel::maxGroupItems);

uint64_t itemsIn(kernel::Extent size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

std::string format(kernel::Extent size) {
  return fmt::format("{} x {} x {}", size[0], size[1], size[2]);
}

} // namespace

Kernel::Kernel(Core& core, Module& module, std::shared_ptr<kernel::Kernel> code)
    : ContextObject(*module.context), module(share(module)), code(std::move(code)),
      modules(module.modulesUsedBy(*this->code)), core_(core), isSet_(info().parameters.size()) {
  settings.arguments.resize(info().argumentBytes);
  if (info().requiredGroupSize != kernel::Extent{})
    setGroupSize(info().requiredGroupSize);
}

uint64_t Kernel::bindHandle(uint32_t index, size_t size, const void* value) {
  const void* handle = nullptr;
  if (value && size != sizeof handle)
    core_.refuse(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
                 {.rule = Rule::InvalidArgument,
                  .message = fmt::format("argument {} of kernel {} is a handle, but {} bytes are given", index,
                                         info().readableName, size)});
  if (value)
    std::memcpy(static_cast<void*>(&handle), value, sizeof handle);
  if (info().parameters[index].kind == kernel::Parameter::Kind::Sampler)
    return core_.get<Sampler>(handle).state.bits();
  const Image* image = core_.getOptional<Image>(handle);
  settings.images.erase(index);
  if (image)
    settings.images[index] = {image->id(), image->layout()};
  return image ? image->id() : 0;
}

void Kernel::setArgument(uint32_t index, size_t size, const void* value) {
  if (index >= isSet_.size())
    core_.refuse(
        ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
        {.rule = Rule::InvalidArgument,
         .message = fmt::format("kernel {} has no argument {}; it has {}", info().readableName, index, isSet_.size())});
  const kernel::Parameter& parameter = info().parameters[index];
  const std::span<std::byte> slot = std::span(settings.arguments).subspan(parameter.offset, parameter.size);
  if (parameter.kind == kernel::Parameter::Kind::Local) {
    const uint64_t bytes = std::min<uint64_t>(size, UINT32_MAX); // too much either way, and sums cannot overflow
    std::memcpy(slot.data(), &bytes, sizeof bytes);
  } else if (parameter.kind == kernel::Parameter::Kind::Image || parameter.kind == kernel::Parameter::Kind::Sampler) {
    const uint64_t word = bindHandle(index, size, value);
    std::memcpy(slot.data(), &word, sizeof word);
  } else if (!value) {
    std::ranges::fill(slot, std::byte{});
  } else {
    if (size != slot.size() && !slot.empty()) {
      // Intel's driver cuts a value or pads it with zeros, which is often what was meant. Part of a pointer never is.
      const bool refused = size < slot.size() && (size == 0 || parameter.kind == kernel::Parameter::Kind::Pointer);
      const Misuse misuse{.rule = refused ? Rule::InvalidArgument : Rule::Suspicious,
                          .message = fmt::format("argument {} of kernel {} has {} bytes, but {} are given", index,
                                                 info().readableName, slot.size(), size)};
      if (refused)
        core_.refuse(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, misuse);
      core_.report(misuse);
    }
    std::ranges::fill(slot, std::byte{});
    std::copy_n(static_cast<const std::byte*>(value), std::min(size, slot.size()), slot.begin());
  }
  isSet_[index] = true;
}

void Kernel::setGroupSize(kernel::Extent size) {
  const auto refuse = [&](const std::string& why) {
    core_.refuse(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
                 {.rule = Rule::InvalidArgument,
                  .message = fmt::format("kernel {} cannot have work-groups of {}: {}", info().readableName,
                                         format(size), why)});
  };
  if (std::ranges::max(size) > maxGroupSize() || itemsIn(size) == 0 || itemsIn(size) > maxGroupSize())
    refuse(fmt::format("a work-group on {} has from 1 to {} work-items", module->device.name(), maxGroupSize()));
  if (info().requiredGroupSize != kernel::Extent{} && size != info().requiredGroupSize)
    refuse("it requires " + format(info().requiredGroupSize));
  settings.groupSize = size;
}

kernel::Extent Kernel::suggestGroupSize(kernel::Extent globalSize) const {
  if (info().requiredGroupSize != kernel::Extent{})
    return info().requiredGroupSize;
  kernel::Extent size{};
  uint32_t room = std::min(suggestedItems, maxGroupSize());
  for (size_t i = 0; i < size.size(); ++i) {
    size[i] = std::min(room, globalSize[i]);
    while (globalSize[i] % size[i] != 0)
      --size[i];
    room /= size[i];
  }
  return size;
}

void Kernel::compile() const {
  const kernel::Extent groupSize = settings.groupSize;
  if (code->isCompiled(groupSize, checksOf(core_)))
    return;
  const std::shared_ptr<const Object> alive = shared_from_this();
  try {
    core_.lock.without([&] { code->compile(groupSize, checksOf(core_)); });
  } catch (const kernel::BuildError& error) {
    reportBuildError(core_, error);
    throw Refusal{ZE_RESULT_ERROR_MODULE_BUILD_FAILURE};
  }
}

uint64_t Kernel::wordOf(const kernel::Parameter& parameter) const {
  uint64_t word = 0;
  std::memcpy(&word, &settings.arguments[parameter.offset], sizeof word);
  return word;
}

uint64_t Kernel::localBytes() const {
  uint64_t bytes = info().localBytes;
  for (const kernel::Parameter& parameter : info().parameters)
    if (parameter.kind == kernel::Parameter::Kind::Local)
      bytes += wordOf(parameter);
  return bytes;
}

uint32_t Kernel::maxCooperativeGroups() const {
  // A work-group lives on one subslice, and takes one of its threads for each sub-group.
  const topology::Properties& card = module->device.properties();
  const uint64_t threads = (itemsIn(settings.groupSize) + info().subGroupSize - 1) / info().subGroupSize;
  const uint64_t perSubslice = std::max<uint64_t>(uint64_t{card.eusPerSubslice} * card.threadsPerEu / threads, 1);
  return static_cast<uint32_t>(
      std::clamp<uint64_t>(perSubslice * card.slices * card.subslicesPerSlice, 1, kernel::maxConcurrentGroups));
}

std::shared_ptr<Kernel> Kernel::copy(const KernelSettings& with) const {
  auto other = std::make_shared<Kernel>(core_, *module, code);
  other->type = type;
  other->serial = serial;
  other->created = created;
  other->settings = with;
  other->isSet_ = isSet_;
  return other;
}

void Kernel::forgetArguments() {
  std::ranges::fill(settings.arguments, std::byte{});
  settings.images.clear();
  isSet_.assign(isSet_.size(), false);
}

std::optional<size_t> Kernel::firstUnsetArgument() const {
  const auto found = std::find(isSet_.begin(), isSet_.end(), false);
  return found != isSet_.end() ? std::optional<size_t>(found - isSet_.begin()) : std::nullopt;
}

} // namespace zesim::model
