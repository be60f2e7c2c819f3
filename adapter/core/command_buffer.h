#pragma once

#include "adapter/core/kernel.h"

namespace zesim::adapter {

/// Commands for one device that are recorded once and submitted many times. Thread-safe.
///
/// Each submission passes them to a queue of the buffer's own. So they take the routes of any other command, by the
/// links, residency and places of buffers at that time, and an update needs nothing of the driver. Destruction waits
/// for what is pending.
class CommandBuffer : public Object {
public:
  struct Settings {
    bool inOrder = false;
    bool updatable = false;
    bool profiling = false;
  };
  /// The positions of the commands that a new one waits for. An in-order buffer ignores them.
  using After = std::span<const uint32_t>;
  struct KernelCall {
    Ref<Kernel> kernel;
    Kernel::Arguments arguments;
    Launch launch;
    uint32_t dimensions = 1;
  };

  /// It lives as long as its buffer.
  class Command : public Object {
  public:
    Command(CommandBuffer& buffer, uint32_t position) : Object(buffer.dispatch()), buffer(buffer), position(position) {}

    CommandBuffer& buffer;
    const uint32_t position;

  private:
    friend CommandBuffer;

    std::vector<uint32_t> after_;
    bool isAwaited_ = false;
    std::function<Ref<Event>(Queue&, const SubmitOptions&)> submit_; ///< empty for a launch
    std::optional<KernelCall> call_;
    std::vector<Ref<Kernel>> kernels_; ///< that an update may choose
  };

  CommandBuffer(Context& context, Device& device, Settings settings);
  ~CommandBuffer();

  const Settings& settings() const { return settings_; }

  // These throw InvalidOperation once it is finalized, and whatever the command of the same name would at once.
  Command& copy(After after, const Place& to, const Place& from, Extent extent);
  Command& fill(After after, const Place& to, std::span<const std::byte> pattern, Extent extent);
  Command& prefetch(After after, const void* address, size_t size);
  Command& advise(After after, const void* address, size_t size, std::vector<ze_memory_advice_t> advice);
  Command& launch(After after, KernelCall call, std::span<Kernel* const> alternatives = {});
  /// The list that the program records the next native command in.
  ze_command_list_handle_t nativeList();
  /// Makes one command of what has been recorded there.
  Command& addNativeList(After after);
  void finalize();

  struct Update {
    Command* command = nullptr;
    std::function<void(KernelCall&)> change;
  };
  /// Changes launches for later submissions: all of them or, if it throws, none.
  void update(std::span<const Update> updates);

  /// One command of the queue, which also follows the buffer's earlier submissions.
  Ref<Event> submit(Queue& queue, const SubmitOptions& options = {});

private:
  Command& add(After after, const std::function<void(Command&)>& describe);
  Ref<Buffer> bufferOf(const Place& place, Extent extent) const;
  void requireLaunchable(const KernelCall& call) const;
  Ref<Event> replay(Event& start);

  Settings settings_;
  std::mutex mutex_; ///< guards the rest; taken before any other lock
  bool finalized_ = false;
  std::deque<Command> commands_;
  ze_command_list_handle_t openList_ = nullptr;
  std::vector<ze_command_list_handle_t> nativeLists_; ///< the open one too
  Queue queue_;
};

} // namespace zesim::adapter
