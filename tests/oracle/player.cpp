#include "tests/oracle/player.h"

#include "mockdriver/topology/reader.h"

#include <cstring>

namespace zesim::oracle {
namespace {

using Kind = Command::Kind;

constexpr size_t reservationSize = pageCount * pageSize;

const topology::Topology& machine() {
  static const topology::Topology parsed =
      topology::parse("{version: 1, devices: [{name: gpu, model: arc-a770, count: "
                      "2, compute_engines: 4, host_atomics: true}], links: [{between: [gpu0, gpu1], atomics: true}]}",
                      "oracle.yaml");
  return parsed;
}

const test::Bytes& moduleFor(Kind kind) {
  static const std::string xorBytes = R"(%in = OpPtrAccessChain %p_i8 %from %gid
                                         %out = OpPtrAccessChain %p_i8 %to %gid
                                         %read = OpLoad %i8 %in
                                         %result = OpBitwiseXor %i8 %read %a2
                                         OpStore %out %result)";
  static const test::Bytes direct = test::assemble(
      {{"p_i8", "p_i8", "i8"}, "%to = OpCopyObject %p_i8 %a0\n%from = OpCopyObject %p_i8 %a1\n" + xorBytes});
  static const test::Bytes hidden = test::assemble(
      {{"i64", "i64", "i8"}, "%to = OpConvertUToPtr %p_i8 %a0\n%from = OpConvertUToPtr %p_i8 %a1\n" + xorBytes});
  static const test::Bytes atomic =
      test::assemble(test::Assembly{{"p_i32", "i32"}, "%old = OpAtomicXor %i32 %a0 %c1 %c0 %a1"});
  return kind == Kind::Kernel ? direct : kind == Kind::HiddenKernel ? hidden : atomic;
}

ze_result_t copyRows(ze_command_list_handle_t list, char* to, const char* from, const Command& command,
                     ze_event_handle_t signal, test::Waits waits) {
  const auto width = static_cast<uint32_t>(command.size);
  const ze_copy_region_t region{.width = width, .height = static_cast<uint32_t>(command.rows), .depth = 0};
  return test::zeCommandListAppendMemoryCopyRegion(list, to, &region, 2 * width, 0, from, &region, 2 * width, 0, signal,
                                                   static_cast<uint32_t>(waits.size()), waits.data());
}

} // namespace

Player::Player(const report::Options& options)
    : gpu_(machine(), options),
      ownList_(gpu_.immediateList(0, {.index = engineCount - 1, .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS})) {}

void Player::initialise(char* memory, size_t storage, size_t size) {
  static std::map<size_t, std::string> contents;
  std::string& bytes = contents[storage];
  while (bytes.size() < size)
    bytes += static_cast<char>(initialValue({storage, bytes.size()}));
  EXPECT_OK(test::copy(ownList_, memory, bytes.data(), size));
}

char* Player::allocate(const Buffer& buffer) {
  switch (buffer.kind) {
  case Buffer::Kind::Device:
    return gpu_.deviceMemory(buffer.card, bufferSize);
  case Buffer::Kind::Host:
    return gpu_.hostMemory(bufferSize);
  case Buffer::Kind::Shared:
    return gpu_.sharedMemory(buffer.card, bufferSize);
  case Buffer::Kind::Plain:
    return plain_.data();
  case Buffer::Kind::Reservation:
    break;
  }
  void* start = nullptr;
  EXPECT_OK(test::zeVirtualMemReserve(gpu_.context, nullptr, reservationSize, &start));
  return static_cast<char*>(start);
}

char* Player::pointer(Address address) {
  char*& start = buffers_[address.buffer];
  if (!start) {
    start = allocate(buffers[address.buffer]);
    if (buffers[address.buffer].kind != Buffer::Kind::Reservation)
      initialise(start, address.buffer, bufferSize);
  }
  return start + address.offset;
}

ze_physical_mem_handle_t Player::physical(size_t index) {
  if (physical_[index])
    return physical_[index];
  constexpr ze_physical_mem_flags_t allocateOnHost = 2;
  ze_physical_mem_desc_t desc{
      .stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .flags = index == 0 ? 0 : allocateOnHost, .size = reservationSize};
  EXPECT_OK(test::zePhysicalMemCreate(gpu_.context, gpu_.devices[0], &desc, &physical_[index]));
  char* start = allocate({.kind = Buffer::Kind::Reservation});
  EXPECT_OK(test::zeVirtualMemMap(gpu_.context, start, reservationSize, physical_[index], 0,
                                  ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
  initialise(start, buffers.size() + index, reservationSize);
  EXPECT_OK(test::zeVirtualMemUnmap(gpu_.context, start, reservationSize));
  return physical_[index];
}

ze_command_list_handle_t Player::list(size_t index) {
  const List& wanted = lists[index];
  ze_command_list_handle_t& handle = lists_[index];
  if (handle)
    return handle;
  if (wanted.kind == List::Kind::Regular)
    handle = gpu_.regularList(wanted.card, 0, wanted.inOrder ? uint32_t{ZE_COMMAND_LIST_FLAG_IN_ORDER} : 0);
  else
    handle = gpu_.immediateList(wanted.card,
                                {.index = static_cast<uint32_t>(wanted.engine),
                                 .flags = wanted.inOrder ? uint32_t{ZE_COMMAND_QUEUE_FLAG_IN_ORDER} : 0,
                                 .mode = wanted.kind == List::Kind::Synchronous ? ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS
                                                                                : ZE_COMMAND_QUEUE_MODE_DEFAULT});
  return handle;
}

ze_command_queue_handle_t Player::queue(size_t index) {
  if (!queues_[index]) {
    queues_[index] = gpu_.queue(lists[index].card, 0, static_cast<uint32_t>(lists[index].engine));
    fences_[index] = gpu_.fence(queues_[index]);
  }
  return queues_[index];
}

ze_event_handle_t Player::event(size_t index) {
  if (!events_[index])
    events_[index] =
        isCounterBased(index) ? gpu_.counterEvent() : gpu_.event(isScoped(index) ? ZE_EVENT_SCOPE_FLAG_HOST : 0);
  return events_[index];
}

ze_kernel_handle_t Player::kernel(const Command& command, size_t card) {
  ze_kernel_handle_t& handle = kernels_[{command.kind, card}];
  if (!handle)
    handle = gpu_.kernel(gpu_.build(moduleFor(command.kind), card));
  if (command.kind == Kind::HiddenKernel) {
    EXPECT_OK(test::zeKernelSetIndirectAccess(handle, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                                          ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                                          ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED));
  }
  if (command.kind == Kind::AtomicKernel)
    gpu_.set(handle, {}, {pointer(command.to), command.value * 0x01010101U});
  else
    gpu_.set(handle, {}, {pointer(command.to), pointer(command.from), command.value});
  return handle;
}

ze_result_t Player::play(const Step& step) {
  return std::visit([this](const auto& alternative) { return call(alternative); }, step);
}

ze_result_t Player::call(const Append& step) {
  const Command& command = step.command;
  ze_command_list_handle_t target = list(step.list);
  ze_event_handle_t signal = command.event ? event(*command.event) : nullptr;
  test::Waits waits;
  for (const size_t index : command.waits)
    waits.push_back(event(index));
  const auto waitCount = static_cast<uint32_t>(waits.size());
  char* to = command.writes() ? pointer(command.to) : nullptr;

  switch (command.kind) {
  case Kind::Copy:
    return command.rows == 1 ? test::copy(target, to, pointer(command.from), command.size, signal, waits)
                             : copyRows(target, to, pointer(command.from), command, signal, waits);
  case Kind::Fill:
    return test::fill(target, to, static_cast<char>(command.value), command.size, signal, waits);
  case Kind::Barrier:
    return test::barrier(target, signal, waits);
  case Kind::Wait:
    return test::zeCommandListAppendWaitOnEvents(target, waitCount, waits.data());
  case Kind::Signal:
    return test::zeCommandListAppendSignalEvent(target, signal);
  case Kind::Reset:
    return test::zeCommandListAppendEventReset(target, signal);
  default:
    const ze_group_count_t groups{command.kind == Kind::AtomicKernel ? 1 : static_cast<uint32_t>(command.size), 1, 1};
    return test::zeCommandListAppendLaunchKernel(target, kernel(command, lists[step.list].card), &groups, signal,
                                                 waitCount, waits.data());
  }
}

ze_result_t Player::call(const Execute& step) {
  std::vector<ze_command_list_handle_t> handles;
  for (const size_t index : step.lists)
    EXPECT_OK(test::zeCommandListClose(handles.emplace_back(list(index))));
  const size_t index = lists[step.lists[0]].queue;
  ze_command_queue_handle_t target = queue(index);
  return test::zeCommandQueueExecuteCommandLists(target, static_cast<uint32_t>(handles.size()), handles.data(),
                                                 step.withFence ? fences_[index] : nullptr);
}

ze_result_t Player::call(const Renew& step) {
  if (lists[step.list].kind == List::Kind::Queue) {
    ze_command_queue_handle_t old = queue(step.list);
    queues_[step.list] = nullptr;
    EXPECT_OK(test::zeFenceDestroy(fences_[step.list]));
    return test::zeCommandQueueDestroy(old);
  }
  ze_command_list_handle_t old = list(step.list);
  if (lists[step.list].kind == List::Kind::Regular)
    return test::zeCommandListReset(old);
  lists_[step.list] = nullptr;
  return test::zeCommandListDestroy(old);
}

ze_result_t Player::call(const Await& step) {
  const uint64_t timeout = step.polls ? 0 : test::forever;
  if (step.what == Await::What::Event)
    return step.polls ? test::zeEventQueryStatus(event(step.index))
                      : test::zeEventHostSynchronize(event(step.index), timeout);
  if (step.what == Await::What::Fence)
    return test::zeFenceHostSynchronize(fences_[step.index], timeout);
  return lists[step.index].kind == List::Kind::Queue ? test::zeCommandQueueSynchronize(queue(step.index), timeout)
                                                     : test::zeCommandListHostSynchronize(list(step.index), timeout);
}

ze_result_t Player::call(const HostSignal& step) {
  return test::zeEventHostSignal(event(step.event));
}

ze_result_t Player::call(const HostReset& step) {
  return test::zeEventHostReset(event(step.event));
}

ze_result_t Player::call(const DestroyEvent& step) {
  return test::zeEventDestroy(event(step.event));
}

ze_result_t Player::call(const HostWrite& step) {
  std::memset(pointer(step.to), step.value, step.size);
  return ZE_RESULT_SUCCESS;
}

ze_result_t Player::call(const HostRead& step) {
  const char* from = pointer(step.from);
  const bool isDirect = buffers[step.from.buffer].hostCanAccess();
  bytesRead_ = isDirect ? std::string(from, step.size) : std::string(step.size, '?');
  return isDirect ? ZE_RESULT_SUCCESS : test::copy(ownList_, bytesRead_.data(), from, step.size);
}

ze_result_t Player::call(const Free& step) {
  char* start = pointer(Address{step.buffer});
  if (buffers[step.buffer].aliasOf)
    return test::zeMemCloseIpcHandle(gpu_.context, start);
  if (step.policy == Free::Policy::Now)
    return test::zeMemFree(gpu_.context, start);
  const ze_memory_free_ext_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
                                       .freePolicy = step.policy == Free::Policy::Blocking
                                                         ? ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE
                                                         : ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE};
  return test::zeMemFreeExt(gpu_.context, &desc, start);
}

ze_result_t Player::call(const OpenAlias& step) {
  const Buffer& alias = buffers[step.buffer];
  ze_ipc_mem_handle_t handle{};
  EXPECT_OK(test::zeMemGetIpcHandle(gpu_.context, pointer(Address{*alias.aliasOf}), &handle));
  void* start = nullptr;
  const ze_result_t result = test::zeMemOpenIpcHandle(gpu_.context, gpu_.devices[alias.card], handle, 0, &start);
  buffers_[step.buffer] = static_cast<char*>(start);
  return result;
}

ze_result_t Player::call(const Map& step) {
  return test::zeVirtualMemMap(gpu_.context, pointer(step.pages), step.pages.count * pageSize, physical(step.physical),
                               step.physicalPage * pageSize, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
}

ze_result_t Player::call(const Unmap& step) {
  return test::zeVirtualMemUnmap(gpu_.context, pointer(step.pages), step.pages.count * pageSize);
}

ze_result_t Player::call(const SetAccess& step) {
  return test::zeVirtualMemSetAccessAttribute(gpu_.context, pointer(step.pages), step.pages.count * pageSize,
                                              ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
}

} // namespace zesim::oracle
