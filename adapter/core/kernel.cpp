#include "adapter/core/kernel.h"

#include "adapter/core/error.h"
#include "adapter/core/submission.h"

#include <algorithm>

namespace zesim::adapter {
namespace {

uint32_t narrow(size_t value) {
  return static_cast<uint32_t>(value);
}

Size3 requiredGroupSize(const ze_kernel_properties_t& properties) {
  if (properties.requiredGroupSizeX == 0)
    return {};
  return {properties.requiredGroupSizeX, std::max(properties.requiredGroupSizeY, 1U),
          std::max(properties.requiredGroupSizeZ, 1U)};
}

Size3 groupSizeLimits(const Device& device) {
  return {device.compute().maxGroupSizeX, device.compute().maxGroupSizeY, device.compute().maxGroupSizeZ};
}

/// For ranges too large for zeKernelSuggestGroupSize: the largest divisors that fit, first dimension first.
Size3 largestDivisors(const Size3& global, const Size3& limits, size_t room) {
  Size3 local{};
  for (size_t axis = 0; axis < 3; ++axis) {
    local[axis] = std::max<size_t>(std::min({global[axis], limits[axis], room}), 1);
    while (global[axis] % local[axis] != 0)
      --local[axis];
    room /= local[axis];
  }
  return local;
}

} // namespace

Kernel::Kernel(Program& program, const char* name) : Object(program.dispatch()), program_(program), name_(name) {
  current_ = &instanceOn(program.anyBuilt());
  arguments_.resize(current_->properties.numKernelArgs);
}

Kernel::Kernel(Program& program, Native<ze_kernel_handle_t> native)
    : Object(program.dispatch()), program_(program), exposed_(true) {
  size_t size = 0;
  ZESIM_CALL(ze(), zeKernelGetName, native.handle, &size, nullptr);
  std::vector<char> text(size + 1);
  ZESIM_CALL(ze(), zeKernelGetName, native.handle, &size, text.data());
  name_ = text.data();
  current_ = &addInstance(program.anyBuilt(), native);
  arguments_.resize(current_->properties.numKernelArgs);
}

Kernel::~Kernel() {
  for (const Instance& instance : instances_)
    if (instance.native.owned)
      ZESIM_CALL_OR_WARN(program_->context().adapter(), zeKernelDestroy, instance.native.handle);
}

Kernel::Instance& Kernel::instanceOn(Device& device) {
  if (current_ && current_->device == &device)
    return *current_;
  Device& target = program_->builtFor(device);
  if (const auto known = std::ranges::find(instances_, &target, &Instance::device); known != instances_.end())
    return *known;

  const ze_kernel_desc_t description{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name_.c_str()};
  ze_kernel_handle_t handle = nullptr;
  ZESIM_CALL(ze(), zeKernelCreate, program_->module(target), &description, &handle);
  try {
    return addInstance(target, {handle, true});
  } catch (...) {
    ZESIM_CALL_OR_WARN(program_->context().adapter(), zeKernelDestroy, handle);
    throw;
  }
}

Kernel::Instance& Kernel::addInstance(Device& device, Native<ze_kernel_handle_t> native) {
  ze_kernel_max_group_size_properties_ext_t limit{.stype = ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES};
  ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, .pNext = &limit};
  ZESIM_CALL(ze(), zeKernelGetProperties, native.handle, &properties);
  properties.pNext = nullptr;
  const uint32_t maxGroupSize = limit.maxGroupSize != 0 ? limit.maxGroupSize : device.compute().maxTotalGroupSize;
  return instances_.emplace_back(
      Instance{&device, native, {properties, maxGroupSize}, std::vector<uint64_t>(properties.numKernelArgs)});
}

std::string Kernel::attributes() {
  const std::lock_guard lock(mutex_);
  uint32_t size = 0;
  ZESIM_CALL(ze(), zeKernelGetSourceAttributes, current_->native.handle, &size, nullptr);
  std::vector<char> text(size + 1);
  char* start = text.data();
  if (size > 0)
    ZESIM_CALL(ze(), zeKernelGetSourceAttributes, current_->native.handle, &size, &start);
  return text.data();
}

Kernel::Properties Kernel::properties(Device* device) {
  const std::lock_guard lock(mutex_);
  return (device ? instanceOn(*device) : instances_.front()).properties;
}

ze_kernel_handle_t Kernel::exposeHandle() {
  const std::lock_guard lock(mutex_);
  exposed_ = true;
  return instances_.front().native.handle;
}

Kernel::Argument& Kernel::argument(Arguments& arguments, uint32_t index) {
  require(index < arguments.size(), Status::InvalidKernelArgumentIndex, "the kernel has no argument of that index");
  return arguments[index];
}

Kernel::Argument& Kernel::store(Arguments& arguments, uint32_t index, const void* value, size_t size) {
  Argument& stored = argument(arguments, index);
  const auto* bytes = static_cast<const std::byte*>(value);
  stored.value.assign(bytes, bytes ? bytes + size : bytes);
  stored.size = size;
  stored.buffer = nullptr;
  stored.version = ++lastVersion_;
  return stored;
}

Kernel::Argument& Kernel::store(Arguments& arguments, uint32_t index, Buffer* buffer, Access access) {
  const void* null = nullptr;
  Argument& stored = store(arguments, index, &null, sizeof null);
  stored.buffer = buffer;
  stored.access = access;
  return stored;
}

Kernel::Arguments Kernel::arguments() {
  const std::lock_guard lock(mutex_);
  Arguments copy = arguments_;
  for (Argument& each : copy)
    if (each.buffer)
      each.kept = Ref(*each.buffer);
  return copy;
}

Kernel::Arguments Kernel::argumentsWithoutBuffers() {
  const std::lock_guard lock(mutex_);
  Arguments copy = arguments_;
  for (Argument& each : copy)
    if (std::exchange(each.buffer, nullptr))
      each.version = ++lastVersion_;
  return copy;
}

// The buffer that an argument had is let go outside the lock, since that may wait.
void Kernel::amend(Arguments& arguments, uint32_t index, const void* value, size_t size) {
  argument(arguments, index).kept = {};
  const std::lock_guard lock(mutex_);
  store(arguments, index, value, size);
}

void Kernel::amend(Arguments& arguments, uint32_t index, Buffer* buffer, Access access) {
  argument(arguments, index).kept = buffer ? Ref(*buffer) : Ref<Buffer>();
  const std::lock_guard lock(mutex_);
  store(arguments, index, buffer, access);
}

/// Only the driver knows an argument's size, so one instance is told at once, for the caller to hear of a mistake.
void Kernel::setAtOnce(uint32_t index, const void* value, size_t size) {
  const std::lock_guard lock(mutex_);
  const Argument& stored = argument(arguments_, index);
  ZESIM_CALL(ze(), zeKernelSetArgumentValue, current_->native.handle, index, size, value);
  store(arguments_, index, value, size);
  current_->argumentVersions.at(index) = stored.version;
}

void Kernel::setValue(uint32_t index, const void* value, size_t size) {
  setAtOnce(index, value, size);
}

void Kernel::setLocal(uint32_t index, size_t size) {
  setAtOnce(index, nullptr, size);
}

// A pointer waits for the launch: the driver would import its memory into whichever device is told.
void Kernel::setPointer(uint32_t index, const void* pointer) {
  const std::lock_guard lock(mutex_);
  store(arguments_, index, &pointer, sizeof pointer);
}

void Kernel::setBuffer(uint32_t index, Buffer* buffer, Access access) {
  const std::lock_guard lock(mutex_);
  store(arguments_, index, buffer, access);
}

void Kernel::allowIndirectAccess() {
  const std::lock_guard lock(mutex_);
  indirectAccess_ = true;
}

void Kernel::setCacheConfig(ze_cache_config_flags_t flags) {
  const std::lock_guard lock(mutex_);
  cacheConfig_ = flags;
}

void Kernel::sendArguments(Instance& instance, const Arguments& arguments, Submission& submission) {
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    const Argument& each = arguments[index];
    if (each.buffer) {
      const void* address = each.buffer->storage().local(submission, each.access) + each.buffer->offset();
      ZESIM_CALL(ze(), zeKernelSetArgumentValue, instance.native.handle, index, sizeof address, &address);
      instance.argumentVersions.at(index) = each.version;
    } else if (each.version != 0 && instance.argumentVersions.at(index) != each.version) {
      ZESIM_CALL(ze(), zeKernelSetArgumentValue, instance.native.handle, index, each.size,
                 each.value.empty() ? nullptr : each.value.data());
      instance.argumentVersions[index] = each.version;
    }
  }
}

void Kernel::sendSettings(Instance& instance, const Size3& offset) {
  ze_kernel_handle_t handle = instance.native.handle;
  if (instance.indirectAccess != indirectAccess_) {
    ZESIM_CALL(ze(), zeKernelSetIndirectAccess, handle,
               ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                   ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);
    instance.indirectAccess = indirectAccess_;
  }
  if (instance.cacheConfig != cacheConfig_) {
    ZESIM_CALL(ze(), zeKernelSetCacheConfig, handle, cacheConfig_);
    instance.cacheConfig = cacheConfig_;
  }
  if (instance.offset != offset) {
    require(std::ranges::max(offset) <= UINT32_MAX, Status::InvalidValue, "a global offset must fit 32 bits");
    ZESIM_CALL(ze(), zeKernelSetGlobalOffsetExp, handle, narrow(offset[0]), narrow(offset[1]), narrow(offset[2]));
    instance.offset = offset;
  }
}

void Kernel::sendGroupSize(Instance& instance, const Size3& size) {
  if (instance.groupSize == size && !exposed_)
    return;
  ZESIM_CALL(ze(), zeKernelSetGroupSize, instance.native.handle, narrow(size[0]), narrow(size[1]), narrow(size[2]));
  instance.groupSize = size;
}

Size3 Kernel::chooseGroupSize(Instance& instance, const Size3& global) {
  if (const Size3 required = requiredGroupSize(instance.properties); required[0] != 0)
    return required;
  if (instance.suggestedFor == global)
    return instance.suggestion;
  if (std::ranges::max(global) > UINT32_MAX) {
    instance.suggestion = largestDivisors(global, groupSizeLimits(*instance.device), instance.properties.maxGroupSize);
  } else {
    std::array<uint32_t, 3> local{};
    ZESIM_CALL(ze(), zeKernelSuggestGroupSize, instance.native.handle, narrow(global[0]), narrow(global[1]),
               narrow(global[2]), &local[0], &local[1], &local[2]);
    instance.suggestion = {local[0], local[1], local[2]};
  }
  instance.suggestedFor = global;
  return instance.suggestion;
}

void Kernel::requireGroupFits(const Instance& instance, const Size3& global, const Size3& local) {
  const Size3 limits = groupSizeLimits(*instance.device);
  for (size_t axis = 0; axis < 3; ++axis) {
    require(local[axis] > 0 && local[axis] <= limits[axis], Status::InvalidWorkGroupSize,
            "a work-group dimension is zero or above the device's limit");
    require(global[axis] % local[axis] == 0, Status::InvalidWorkGroupSize,
            "the work-group size does not divide the global size");
    require(global[axis] / local[axis] <= UINT32_MAX, Status::InvalidWorkGroupSize,
            "the number of work-groups must fit 32 bits");
  }
  require(local[0] * local[1] * local[2] <= instance.properties.maxGroupSize, Status::InvalidWorkGroupSize,
          "the work-group is larger than the kernel allows");
  const Size3 required = requiredGroupSize(instance.properties);
  require(required[0] == 0 || local == required, Status::InvalidWorkGroupSize,
          "the work-group size is not the one that the kernel requires");
}

Size3 Kernel::suggestGroupSize(Device& device, const Size3& global) {
  require(std::ranges::min(global) > 0, Status::InvalidValue, "a global size is zero");
  const std::lock_guard lock(mutex_);
  return chooseGroupSize(instanceOn(device), global);
}

uint32_t Kernel::maxCooperativeGroups(Device& device, const Size3& local) {
  const std::lock_guard lock(mutex_);
  Instance& instance = instanceOn(device);
  requireGroupFits(instance, local, local);
  sendGroupSize(instance, local);
  uint32_t count = 0;
  ZESIM_CALL(ze(), zeKernelSuggestMaxCooperativeGroupCount, instance.native.handle, &count);
  return count;
}

void Kernel::requireLaunchable(Device& device, const Launch& launch) {
  const std::lock_guard lock(mutex_);
  Instance& instance = instanceOn(device);
  if (std::ranges::min(launch.global) > 0)
    requireGroupFits(instance, launch.global, launch.local ? *launch.local : chooseGroupSize(instance, launch.global));
}

Ref<Event> Kernel::launch(Queue& queue, const Launch& launch, const SubmitOptions& options,
                          const Arguments* arguments) {
  require(&queue.context() == &program_->context(), Status::InvalidContext,
          "the kernel and the queue belong to different contexts");
  Submission submission(queue, options);
  if (std::ranges::min(launch.global) > 0) {
    const std::lock_guard lock(mutex_);
    Instance& instance = instanceOn(queue.device());
    current_ = &instance;
    const Size3 local = launch.local ? *launch.local : chooseGroupSize(instance, launch.global);
    requireGroupFits(instance, launch.global, local);
    sendGroupSize(instance, local);
    sendSettings(instance, launch.offset);
    sendArguments(instance, arguments ? *arguments : arguments_, submission);

    const ze_group_count_t groups{narrow(launch.global[0] / local[0]), narrow(launch.global[1] / local[1]),
                                  narrow(launch.global[2] / local[2])};
    submission.keep(*this);
    submission.append(queue.device(), IsLast::Yes, [&](const Target& target) {
      if (launch.cooperative)
        ZESIM_CALL(ze(), zeCommandListAppendLaunchCooperativeKernel, target.list, instance.native.handle, &groups,
                   target.signal, target.waitCount, target.waits);
      else
        ZESIM_CALL(ze(), zeCommandListAppendLaunchKernel, target.list, instance.native.handle, &groups, target.signal,
                   target.waitCount, target.waits);
    });
  }
  return submission.finish();
}

} // namespace zesim::adapter
