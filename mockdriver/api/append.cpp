// Appending copies, fills, barriers and event commands.

#include "mockdriver/api/arguments.h"
#include "mockdriver/model/work/cpu_copy.h"
#include "mockdriver/model/work/transfer.h"

#include <fmt/core.h>

#include <bit>

namespace zesim::api {
namespace {

using model::CommandList;
using model::Event;

ze_result_t appendCopy(Machine& machine, CommandList& list, const void* destination, const void* source, size_t size,
                       const model::Context& sourceContext, const model::Events& events) {
  requirePointer(machine, destination, "dstptr");
  requirePointer(machine, source, "srcptr");
  std::shared_ptr<model::Operation> copy = makeCopy(list, {destination}, {source}, {size}, sourceContext);
  return copy && isCpuCopy(list, *copy) ? list.runOnHost(std::move(copy), events)
                                        : list.append(std::move(copy), events);
}

ze_result_t zeCommandListAppendMemoryCopy(Machine& machine, ze_command_list_handle_t handle, void* destination,
                                          const void* source, size_t size, ze_event_handle_t signal, uint32_t waitCount,
                                          ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  return appendCopy(machine, list, destination, source, size, *list.context,
                    eventsOf(machine, signal, waitCount, waits));
}

ze_result_t zeCommandListAppendMemoryCopyFromContext(Machine& machine, ze_command_list_handle_t handle,
                                                     void* destination, ze_context_handle_t sourceContext,
                                                     const void* source, size_t size, ze_event_handle_t signal,
                                                     uint32_t waitCount, ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  const auto& context = machine.get<model::Context>(sourceContext);
  if (&context.driver != &list.context->driver)
    machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   {.rule = Rule::WrongContext,
                    .message = fmt::format("{} belongs to another driver handle than {}", context.name(), list.name()),
                    .object = &context});
  return appendCopy(machine, list, destination, source, size, context, eventsOf(machine, signal, waitCount, waits));
}

model::Layout layoutOf(const void* base, const ze_copy_region_t& region, uint64_t rowPitch, uint64_t slicePitch) {
  if (region.depth == 0) // a 2-D region, whose slice pitch is ignored
    slicePitch = 0;
  const uint64_t offset = region.originZ * slicePitch + region.originY * rowPitch + region.originX;
  return {static_cast<const std::byte*>(base) + offset, rowPitch, slicePitch};
}

model::Extent extentOf(const ze_copy_region_t& region) {
  return {region.width, region.height, std::max(region.depth, 1U)};
}

ze_result_t zeCommandListAppendMemoryCopyRegion(Machine& machine, ze_command_list_handle_t handle, void* destination,
                                                const ze_copy_region_t* to, uint32_t toPitch, uint32_t toSlicePitch,
                                                const void* source, const ze_copy_region_t* from, uint32_t fromPitch,
                                                uint32_t fromSlicePitch, ze_event_handle_t signal, uint32_t waitCount,
                                                ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  const model::Extent extent = extentOf(required(machine, from, "srcRegion"));
  if (extent != extentOf(required(machine, to, "dstRegion")))
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the source and destination regions differ in size");
  requirePointer(machine, destination, "dstptr");
  requirePointer(machine, source, "srcptr");
  return list.append(makeCopy(list, layoutOf(destination, *to, toPitch, toSlicePitch),
                              layoutOf(source, *from, fromPitch, fromSlicePitch), extent, *list.context),
                     eventsOf(machine, signal, waitCount, waits));
}

ze_result_t zeCommandListAppendMemoryFill(Machine& machine, ze_command_list_handle_t handle, void* destination,
                                          const void* pattern, size_t patternSize, size_t size,
                                          ze_event_handle_t signal, uint32_t waitCount, ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  requirePointer(machine, destination, "ptr");
  requirePointer(machine, pattern, "pattern");
  if (!std::has_single_bit(patternSize))
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_SIZE,
                   fmt::format("the pattern size {} is not a power of two", patternSize));
  if (patternSize > list.group().maxFillPattern)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_SIZE,
                   fmt::format("the pattern size {} is above the limit of queue group {} of {}, which is {}",
                               patternSize, list.ordinal, list.device.name(), list.group().maxFillPattern));
  return list.append(makeFill(list, destination, size, {static_cast<const std::byte*>(pattern), patternSize}),
                     eventsOf(machine, signal, waitCount, waits));
}

/// Prefetch and advice are hints: they move nothing here, and never count as use.
void acceptHint(Machine& machine, ze_command_list_handle_t list, const void* pointer) {
  machine.get<CommandList>(list).requireOpen();
  requirePointer(machine, pointer, "ptr");
}

void zeCommandListAppendMemoryPrefetch(Machine& machine, ze_command_list_handle_t list, const void* pointer, size_t) {
  acceptHint(machine, list, pointer);
  checkPrefetch(machine.get<CommandList>(list), pointer);
}

void zeCommandListAppendMemAdvise(Machine& machine, ze_command_list_handle_t list, ze_device_handle_t device,
                                  const void* pointer, size_t, ze_memory_advice_t) {
  machine.get<model::Device>(device);
  acceptHint(machine, list, pointer);
}

ze_result_t zeCommandListAppendBarrier(Machine& machine, ze_command_list_handle_t handle, ze_event_handle_t signal,
                                       uint32_t waitCount, ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  return list.appendBarrier(eventsOf(machine, signal, waitCount, waits));
}

ze_result_t zeCommandListAppendMemoryRangesBarrier(Machine& machine, ze_command_list_handle_t list, uint32_t,
                                                   const size_t* sizes, const void** ranges, ze_event_handle_t signal,
                                                   uint32_t waitCount, ze_event_handle_t* waits) {
  requirePointer(machine, sizes, "pRangeSizes");
  requirePointer(machine, ranges, "pRanges");
  return zeCommandListAppendBarrier(machine, list, signal, waitCount, waits);
}

ze_result_t zeCommandListAppendSignalEvent(Machine& machine, ze_command_list_handle_t handle, ze_event_handle_t event) {
  CommandList& list = machine.get<CommandList>(handle);
  return list.appendSignal(machine.get<Event>(event));
}

ze_result_t zeCommandListAppendWaitOnEvents(Machine& machine, ze_command_list_handle_t handle, uint32_t count,
                                            ze_event_handle_t* events) {
  CommandList& list = machine.get<CommandList>(handle);
  if (count != 0) // Intel's v2 adapter appends empty waits, and its driver takes them
    requirePointer(machine, events, "phEvents");
  return list.appendWait(eventsOf(machine, nullptr, count, events));
}

ze_result_t zeCommandListAppendEventReset(Machine& machine, ze_command_list_handle_t handle, ze_event_handle_t event) {
  CommandList& list = machine.get<CommandList>(handle);
  return list.appendReset(machine.get<Event>(event));
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(Machine& machine, ze_command_list_handle_t handle,
                                                    uint64_t* destination, ze_event_handle_t signal, uint32_t waitCount,
                                                    ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  requirePointer(machine, destination, "dstptr");
  return list.appendBarrier(eventsOf(machine, signal, waitCount, waits), makeTimestampWrite(list, destination));
}

ze_result_t zeCommandListAppendQueryKernelTimestamps(Machine& machine, ze_command_list_handle_t handle, uint32_t count,
                                                     ze_event_handle_t* events, void* destination,
                                                     const size_t* offsets, ze_event_handle_t signal,
                                                     uint32_t waitCount, ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  requirePointer(machine, events, "phEvents");
  requirePointer(machine, destination, "dstptr");
  std::vector<std::pair<Event*, size_t>> queried;
  for (size_t i = 0; i < count; ++i)
    queried.emplace_back(&machine.get<Event>(events[i]),
                         offsets ? offsets[i] : i * sizeof(ze_kernel_timestamp_result_t));
  return list.append(makeTimestampQuery(list, destination, queried), eventsOf(machine, signal, waitCount, waits));
}

} // namespace

void addAppendEntries(EntryTable& table) {
  ZESIM_ENTRY(zeCommandListAppendMemoryCopy);
  ZESIM_ENTRY(zeCommandListAppendMemoryCopyFromContext);
  ZESIM_ENTRY(zeCommandListAppendMemoryCopyRegion);
  ZESIM_ENTRY(zeCommandListAppendMemoryFill);
  ZESIM_ENTRY(zeCommandListAppendMemoryPrefetch);
  ZESIM_ENTRY(zeCommandListAppendMemAdvise);
  ZESIM_ENTRY(zeCommandListAppendBarrier);
  ZESIM_ENTRY(zeCommandListAppendMemoryRangesBarrier);
  ZESIM_ENTRY(zeCommandListAppendSignalEvent);
  ZESIM_ENTRY(zeCommandListAppendWaitOnEvents);
  ZESIM_ENTRY(zeCommandListAppendEventReset);
  ZESIM_ENTRY(zeCommandListAppendWriteGlobalTimestamp);
  ZESIM_ENTRY(zeCommandListAppendQueryKernelTimestamps);
}

} // namespace zesim::api
