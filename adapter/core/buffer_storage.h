#pragma once

#include "adapter/core/commands.h"

#include <deque>

namespace zesim::adapter {

class Submission;

enum class Access {
  Read,
  Write,     ///< may read too, or write only a part
  Overwrite, ///< writes every byte, so the old contents need not arrive
};

/// The bytes behind a buffer and its sub-buffers: a replica for the host and one for each card, of which some are
/// valid.
///
/// The program orders the commands that conflict. The storage orders its own moves between replicas, of which the
/// program knows nothing. Methods that take a Submission lock the context's buffers through it.
class BufferStorage {
public:
  struct Replica {
    Device* device = nullptr; ///< null for the host
    std::byte* memory = nullptr;
    bool valid = false;
    bool owned = false;
  };

  BufferStorage(Context& context, size_t size, BufferContents contents);
  BufferStorage(Context& context, Native<void*> memory);
  BufferStorage(const BufferStorage&) = delete;
  ~BufferStorage();

  Context& context() const { return *context_; }
  size_t size() const { return size_; }

  /// The address of the contents on the submitting device, to which they are moved first if need be.
  std::byte* local(Submission& submission, Access access);
  /// The address of the contents wherever they are, for reading.
  const std::byte* anywhere(Submission& submission);

  void* map(Submission& submission, const MapRequest& request);
  void unmap(Submission& submission, void* address);

  /// A command that uses the replica has been submitted.
  void submitted(Replica& replica, bool writes, Event& done);

private:
  struct Use {
    Ref<Event> done;
    const Replica* replica;
    bool writes;
  };

  void begin(Submission& submission);
  Replica& host() { return replicas_.front(); }
  Replica* replicaOn(Device& device);
  Replica* validReplica(Device& near);
  void move(Submission& submission, Replica& to, const Replica& from, size_t offset, size_t size);
  void writeBack();
  void waitForUses() noexcept;

  Ref<Context> context_;
  size_t size_ = 0;
  std::deque<Replica> replicas_;
  Replica* home_ = nullptr; ///< the program's allocation, if the buffer was made over one
  Ref<Event> lastMove_;     ///< follows all earlier moves
  std::vector<Use> uses_;   ///< commands that may be pending and that the last move does not follow
  size_t pruneAt_ = 8;
  std::vector<MapRequest> mappings_;
};

} // namespace zesim::adapter
