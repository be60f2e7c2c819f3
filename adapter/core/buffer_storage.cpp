#include "adapter/core/buffer_storage.h"

#include "adapter/core/error.h"
#include "adapter/core/transfer.h"

#include <algorithm>
#include <cstring>

namespace zesim::adapter {
namespace {

/// Enough for the widest type that a kernel can have.
constexpr size_t replicaAlignment = 128;

std::byte* allocateReplica(Context& context, Device* device, size_t size) {
  const MemoryKind kind = device ? MemoryKind::Device : MemoryKind::Host;
  return static_cast<std::byte*>(context.memory().allocate({kind, device, size, replicaAlignment}));
}

} // namespace

BufferStorage::BufferStorage(Context& context, size_t size, BufferContents contents)
    : context_(context), size_(size), replicas_(1) {
  if (!contents.host)
    return;
  if (contents.borrow) {
    host() = {.memory = static_cast<std::byte*>(contents.host), .valid = true};
    return;
  }
  host() = {.memory = allocateReplica(context, nullptr, size), .valid = true, .owned = true};
  std::memcpy(host().memory, contents.host, size);
}

BufferStorage::BufferStorage(Context& context, Native<void*> memory) : context_(context), replicas_(1) {
  context.expectForeignMemory();
  const std::optional<Allocation> allocation = context.memory().find(memory.handle);
  require(allocation && allocation->base == memory.handle, Status::InvalidValue,
          "the native handle is not the start of an allocation of this context");
  size_ = allocation->size;
  home_ = allocation->device ? &replicas_.emplace_back() : &host();
  *home_ = {allocation->device, static_cast<std::byte*>(memory.handle), true, memory.owned};
}

BufferStorage::~BufferStorage() {
  waitForUses();
  if (home_ && !home_->valid && !home_->owned) {
    try {
      writeBack();
    } catch (const std::exception& error) {
      context_->adapter().warn(error.what());
    }
  }
  for (const Replica& replica : replicas_)
    if (replica.owned)
      context_->memory().freeOrWarn(replica.memory);
}

/// The memory is freed next, so a wait that fails gets a second chance.
void BufferStorage::waitForUses() noexcept {
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      if (lastMove_)
        lastMove_->wait();
      for (const Use& use : uses_)
        use.done->wait();
      return;
    } catch (const std::exception& error) {
      context_->adapter().warn(error.what());
    }
  }
}

void BufferStorage::writeBack() {
  Device& device = *context_->devices().front();
  Queue queue(*context_, device);
  copy(queue, Place(home_->memory), Place(validReplica(device)->memory), {size_}, {.blocking = true});
}

void BufferStorage::begin(Submission& submission) {
  require(&submission.context() == context_.get(), Status::InvalidMemObject,
          "the buffer and the queue belong to different contexts");
  submission.lockBuffers();
  if (lastMove_)
    submission.waitFor(*lastMove_);
}

BufferStorage::Replica* BufferStorage::replicaOn(Device& device) {
  for (Replica& replica : replicas_)
    if (replica.device && &replica.device->root() == &device.root())
      return &replica;
  return nullptr;
}

/// That of `near` if it is valid, else another device's, else the host's. Null if nothing was ever written.
BufferStorage::Replica* BufferStorage::validReplica(Device& near) {
  if (Replica* own = replicaOn(near); own && own->valid)
    return own;
  const auto valid = std::find_if(replicas_.rbegin(), replicas_.rend(), [](const Replica& each) { return each.valid; });
  return valid == replicas_.rend() ? nullptr : &*valid;
}

void BufferStorage::move(Submission& submission, Replica& to, const Replica& from, size_t offset, size_t size) {
  // Commands on other sub-buffers need not be ordered with this one, yet the move touches their bytes too.
  const auto conflicts = [&to](const Use& use) { return use.writes || use.replica == &to; };
  for (const Use& use : uses_)
    if (conflicts(use))
      submission.waitFor(*use.done);
  const Extent extent{size};
  appendCopy(submission, Span(to.memory + offset, extent), Span(from.memory + offset, extent), extent, IsLast::No);
  lastMove_ = submission.checkpoint();
  std::erase_if(uses_, conflicts);
  to.valid = size == size_;
}

std::byte* BufferStorage::local(Submission& submission, Access access) {
  begin(submission);
  Device& device = submission.device();
  Replica* replica = replicaOn(device);
  if (!replica)
    replica = &replicas_.emplace_back(Replica{&device, allocateReplica(*context_, &device, size_), false, true});
  if (!replica->valid && access != Access::Overwrite) {
    if (const Replica* source = validReplica(device))
      move(submission, *replica, *source, 0, size_);
    replica->valid = true;
  }
  submission.uses(*this, *replica, access != Access::Read);
  return replica->memory;
}

const std::byte* BufferStorage::anywhere(Submission& submission) {
  begin(submission);
  Replica* replica = validReplica(submission.device());
  if (!replica)
    return local(submission, Access::Read);
  // Reading another card's replica stands for a move, and is ordered like one.
  if (replica != replicaOn(submission.device()))
    for (const Use& use : uses_)
      if (use.writes)
        submission.waitFor(*use.done);
  submission.uses(*this, *replica, false);
  return replica->memory;
}

void* BufferStorage::map(Submission& submission, const MapRequest& request) {
  begin(submission);
  if (!host().memory)
    host() = {.memory = allocateReplica(*context_, nullptr, size_), .owned = true};
  const Replica* source = validReplica(submission.device());
  // Also where the map may discard them: SYCL says that of a whole buffer if it is true of one accessor's range.
  if (source && !host().valid)
    move(submission, host(), *source, request.offset, request.size);
  // The host may write as soon as the map is complete, so nothing may still be reading there.
  if (request.writes)
    for (const Use& use : uses_)
      if (use.replica == &host())
        submission.waitFor(*use.done);
  mappings_.push_back(request);
  return host().memory + request.offset;
}

void BufferStorage::unmap(Submission& submission, void* address) {
  begin(submission);
  const auto mapping =
      std::ranges::find_if(mappings_, [&](const MapRequest& each) { return host().memory + each.offset == address; });
  require(mapping != mappings_.end(), Status::InvalidValue, "the pointer is not a mapping of this buffer");
  // SYCL moves data in from another context through a pointer that it has mapped only for reading.
  if (host().valid) {
    submission.uses(*this, host(), true);
  } else if (mapping->writes) {
    const Extent extent{mapping->size};
    std::byte* device = local(submission, mapping->size == size_ ? Access::Overwrite : Access::Write);
    submission.uses(*this, host(), false);
    appendCopy(submission, Span(device + mapping->offset, extent), Span(address, extent), extent, IsLast::Yes);
  }
  mappings_.erase(mapping);
}

void BufferStorage::submitted(Replica& replica, bool writes, Event& done) {
  if (writes)
    for (Replica& each : replicas_)
      each.valid = &each == &replica;
  if (uses_.size() >= pruneAt_) {
    std::erase_if(uses_, [](const Use& use) { return use.done->knownComplete(); });
    pruneAt_ = 2 * uses_.size() + 8;
  }
  uses_.push_back({Ref(done), &replica, writes});
}

} // namespace zesim::adapter
