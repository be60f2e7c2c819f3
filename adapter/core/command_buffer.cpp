#include "adapter/core/command_buffer.h"

#include "adapter/core/submission.h"

#include <algorithm>

namespace zesim::adapter {

CommandBuffer::CommandBuffer(Context& context, Device& device, Settings settings)
    : Object(context.dispatch()), settings_(settings), queue_(context, device, {.inOrder = settings.inOrder}) {}

CommandBuffer::~CommandBuffer() {
  queue_.lock()->settle();
  for (ze_command_list_handle_t list : nativeLists_)
    ZESIM_CALL_OR_WARN(queue_.context().adapter(), zeCommandListDestroy, list);
}

CommandBuffer::Command& CommandBuffer::add(After after, const std::function<void(Command&)>& describe) {
  const std::lock_guard lock(mutex_);
  require(!finalized_, Status::InvalidOperation, "the command buffer has been finalized");
  if (settings_.inOrder)
    after = {};
  require(std::ranges::all_of(after, [&](uint32_t position) { return position < commands_.size(); }),
          Status::InvalidCommandBufferSyncPoint, "a sync point is not one of this command buffer");
  Command& command = commands_.emplace_back(*this, static_cast<uint32_t>(commands_.size()));
  try {
    describe(command);
  } catch (...) {
    commands_.pop_back();
    throw;
  }
  command.after_.assign(after.begin(), after.end());
  for (const uint32_t position : after)
    commands_[position].isAwaited_ = true;
  return command;
}

/// Checks the place, and returns a reference that keeps its buffer, if it has one.
Ref<Buffer> CommandBuffer::bufferOf(const Place& place, Extent extent) const {
  requireValid(place, extent);
  require(!place.buffer || &place.buffer->context() == &queue_.context(), Status::InvalidMemObject,
          "the buffer and the command buffer belong to different contexts");
  return place.buffer ? Ref(*place.buffer) : Ref<Buffer>();
}

CommandBuffer::Command& CommandBuffer::copy(After after, const Place& to, const Place& from, Extent extent) {
  return add(after, [&](Command& command) {
    command.submit_ = [=, kept = std::array{bufferOf(to, extent), bufferOf(from, extent)}](
                          Queue& queue, const SubmitOptions& options) {
      return adapter::copy(queue, to, from, extent, options);
    };
  });
}

CommandBuffer::Command& CommandBuffer::fill(After after, const Place& to, std::span<const std::byte> pattern,
                                            Extent extent) {
  return add(after, [&](Command& command) {
    command.submit_ = [=, kept = bufferOf(to, extent), bytes = std::vector(pattern.begin(), pattern.end())](
                          Queue& queue, const SubmitOptions& options) {
      return adapter::fill(queue, to, bytes, extent, options);
    };
  });
}

CommandBuffer::Command& CommandBuffer::prefetch(After after, const void* address, size_t size) {
  return add(after, [&](Command& command) {
    command.submit_ = [=](Queue& queue, const SubmitOptions& options) {
      return adapter::prefetch(queue, address, size, options);
    };
  });
}

CommandBuffer::Command& CommandBuffer::advise(After after, const void* address, size_t size,
                                              std::vector<ze_memory_advice_t> advice) {
  return add(after, [&](Command& command) {
    command.submit_ = [=, advice = std::move(advice)](Queue& queue, const SubmitOptions& options) {
      return adapter::advise(queue, address, size, advice, options);
    };
  });
}

void CommandBuffer::requireLaunchable(const KernelCall& call) const {
  require(&call.kernel->program().context() == &queue_.context(), Status::InvalidContext,
          "the kernel and the command buffer belong to different contexts");
  call.kernel->requireLaunchable(queue_.device(), call.launch);
}

CommandBuffer::Command& CommandBuffer::launch(After after, KernelCall call, std::span<Kernel* const> alternatives) {
  require(std::ranges::count(alternatives, call.kernel.get()) == 0, Status::InvalidValue,
          "a kernel is not an alternative to itself");
  requireLaunchable(call);
  return add(after, [&](Command& command) {
    command.kernels_ = {call.kernel};
    for (Kernel* kernel : alternatives)
      command.kernels_.emplace_back(*kernel);
    command.call_ = std::move(call);
  });
}

ze_command_list_handle_t CommandBuffer::nativeList() {
  const std::lock_guard lock(mutex_);
  if (openList_)
    return openList_;
  const Context& context = queue_.context();
  const ze_command_list_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
      .commandQueueGroupOrdinal = queue_.device().computeGroup().ordinal,
      .flags = settings_.inOrder ? ze_command_list_flags_t{ZE_COMMAND_LIST_FLAG_IN_ORDER} : 0};
  ZESIM_CALL(context.ze(), zeCommandListCreate, context.handle(), queue_.device().handle(), &description, &openList_);
  return nativeLists_.emplace_back(openList_);
}

CommandBuffer::Command& CommandBuffer::addNativeList(After after) {
  nativeList();
  return add(after, [&](Command& command) {
    ZESIM_CALL(queue_.context().ze(), zeCommandListClose, openList_);
    command.submit_ = [list = std::exchange(openList_, nullptr)](Queue& queue, const SubmitOptions& options) mutable {
      Submission submission(queue, options);
      submission.append(queue.device(), IsLast::Yes, [&](const Target& target) {
        ZESIM_CALL(submission.ze(), zeCommandListImmediateAppendCommandListsExp, target.list, 1, &list, target.signal,
                   target.waitCount, target.waits);
      });
      return submission.finish();
    };
  });
}

void CommandBuffer::finalize() {
  const std::lock_guard lock(mutex_);
  require(!std::exchange(finalized_, true), Status::InvalidOperation, "the command buffer has been finalized");
}

void CommandBuffer::update(std::span<const Update> updates) {
  const std::lock_guard lock(mutex_);
  require(settings_.updatable && finalized_, Status::InvalidOperation,
          "only a finalized command buffer that was made updatable can be updated");
  std::map<Command*, KernelCall> changed;
  for (const auto& [command, change] : updates) {
    if (&command->buffer != this || !command->call_)
      fail(Status::InvalidCommandBufferCommand, "the command is not a launch of this command buffer");
    KernelCall& call = changed.try_emplace(command, *command->call_).first->second;
    change(call);
    require(std::ranges::count(command->kernels_, call.kernel.get(), &Ref<Kernel>::get) != 0, Status::InvalidValue,
            "the kernel was not given as an alternative");
    requireLaunchable(call);
  }
  for (auto& [command, call] : changed)
    command->call_ = std::move(call);
}

Ref<Event> CommandBuffer::replay(Event& start) {
  Event* const first = &start;
  join(queue_, {.after = {&first, 1}, .nested = true});
  std::vector<Ref<Event>> events(commands_.size());
  std::vector<Event*> after;
  for (const Command& command : commands_) {
    after.clear();
    for (const uint32_t position : command.after_)
      after.push_back(events[position].get());
    const SubmitOptions options{.after = after, .wantEvent = command.isAwaited_, .nested = true};
    const std::optional<KernelCall>& call = command.call_;
    events[command.position] =
        call ? call->kernel->launch(queue_, call->launch, options, &call->arguments) : command.submit_(queue_, options);
  }
  return barrier(queue_, {.wantEvent = true, .nested = true});
}

Ref<Event> CommandBuffer::submit(Queue& queue, const SubmitOptions& options) {
  require(&queue.context() == &queue_.context(), Status::InvalidContext,
          "the command buffer and the queue belong to different contexts");
  const std::lock_guard lock(mutex_);
  require(finalized_, Status::InvalidOperation, "the command buffer has not been finalized");
  if (nativeLists_.size() > (openList_ ? 1U : 0U)) // the driver must not be given a list that it is still executing
    queue_.finish();
  Submission submission(queue, options);
  const Ref<Event> start = submission.checkpoint();
  try {
    submission.waitFor(*replay(*start));
  } catch (...) {
    queue_.lock()->settle();
    throw;
  }
  return submission.finish();
}

} // namespace zesim::adapter
