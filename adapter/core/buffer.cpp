#include "adapter/core/buffer.h"

#include "adapter/core/error.h"
#include "adapter/core/submission.h"

namespace zesim::adapter {

Buffer::Buffer(Context& context, size_t size, BufferContents contents, uint32_t flags)
    : Object(context.dispatch()), size_(size), flags_(flags) {
  require(size > 0, Status::InvalidSize, "the size of a buffer must not be zero");
  storage_ = std::make_shared<BufferStorage>(context, size, contents);
}

Buffer::Buffer(Buffer& parent, size_t offset, size_t size, uint32_t flags)
    : Object(parent.dispatch()), storage_(parent.storage_), offset_(parent.offset_ + offset), size_(size),
      flags_(flags) {
  require(size > 0 && offset <= parent.size_ && size <= parent.size_ - offset, Status::InvalidSize,
          "a sub-buffer must lie within its parent, and not be empty");
}

Buffer::Buffer(Context& context, Native<void*> memory)
    : Object(context.dispatch()), storage_(std::make_shared<BufferStorage>(context, memory)), size_(storage_->size()) {}

Buffer::~Buffer() = default;

Context& Buffer::context() const {
  return storage_->context();
}

void* Buffer::exposeOn(Device& device) {
  Queue queue(context(), device);
  const SubmitOptions options{.blocking = true};
  Submission submission(queue, options);
  std::byte* address = storage_->local(submission, Access::Write) + offset_;
  submission.finish();
  return address;
}

} // namespace zesim::adapter
