#pragma once

#include "adapter/core/buffer_storage.h"
#include "adapter/core/program.h"

namespace zesim::adapter {

using Size3 = std::array<size_t, 3>;

struct Launch {
  Size3 global{1, 1, 1};
  Size3 offset{};
  std::optional<Size3> local; ///< nothing: the kernel's required size, or else the driver's suggestion
  bool cooperative = false;
};

/// A kernel with its arguments and settings, which hold on every device that it is launched on. Thread-safe.
/// The Level Zero kernel for a device is made, and brought up to date, when it is launched there.
class Kernel : public Object {
public:
  Kernel(Program& program, const char* name);
  Kernel(Program& program, Native<ze_kernel_handle_t> native);
  ~Kernel();

  Program& program() const { return *program_; }
  const std::string& name() const { return name_; }
  std::string attributes();

  struct Properties : ze_kernel_properties_t {
    uint32_t maxGroupSize = 0; ///< work-items; the device's limit if the driver has none for the kernel
  };
  /// Without a device, those of the first one that the program is built for.
  Properties properties(Device* device = nullptr);
  ze_kernel_handle_t exposeHandle();

  void setValue(uint32_t index, const void* value, size_t size);
  void setPointer(uint32_t index, const void* pointer);
  void setLocal(uint32_t index, size_t size);
  /// The buffer, which may be null, must live until the last launch that uses it has been submitted.
  void setBuffer(uint32_t index, Buffer* buffer, Access access);
  void allowIndirectAccess();
  void setCacheConfig(ze_cache_config_flags_t flags);

  Size3 suggestGroupSize(Device& device, const Size3& global);
  uint32_t maxCooperativeGroups(Device& device, const Size3& local);

  struct Argument {
    uint64_t version = 0; ///< zero: never set
    size_t size = 0;
    std::vector<std::byte> value; ///< empty for local memory
    Buffer* buffer = nullptr;
    Access access = Access::Write;
    Ref<Buffer> kept; ///< the buffer, in a copy of the arguments
  };
  using Arguments = std::vector<Argument>;
  /// A copy of the present ones, for later launches.
  Arguments arguments();
  /// Likewise, but with null for each buffer, which may be gone if it was set for an earlier launch.
  Arguments argumentsWithoutBuffers();
  /// Change such a copy. A null value means local memory.
  void amend(Arguments& arguments, uint32_t index, const void* value, size_t size);
  void amend(Arguments& arguments, uint32_t index, Buffer* buffer, Access access);

  /// Throws what a launch of that shape would.
  void requireLaunchable(Device& device, const Launch& launch);
  /// Without `arguments`, with the present ones.
  Ref<Event> launch(Queue& queue, const Launch& launch, const SubmitOptions& options = {},
                    const Arguments* arguments = nullptr);

private:
  /// The Level Zero kernel for one device, and what it has been told.
  struct Instance {
    Device* device = nullptr;
    Native<ze_kernel_handle_t> native;
    Properties properties;
    std::vector<uint64_t> argumentVersions;
    Size3 groupSize{}, offset{};
    bool indirectAccess = false;
    ze_cache_config_flags_t cacheConfig = 0;
    Size3 suggestedFor{}, suggestion{};
  };

  const Driver& ze() const { return program_->context().ze(); }
  Instance& instanceOn(Device& device);
  Instance& addInstance(Device& device, Native<ze_kernel_handle_t> native);
  static Argument& argument(Arguments& arguments, uint32_t index);
  Argument& store(Arguments& arguments, uint32_t index, const void* value, size_t size);
  Argument& store(Arguments& arguments, uint32_t index, Buffer* buffer, Access access);
  void setAtOnce(uint32_t index, const void* value, size_t size);
  void sendArguments(Instance& instance, const Arguments& arguments, Submission& submission);
  void sendSettings(Instance& instance, const Size3& offset);
  void sendGroupSize(Instance& instance, const Size3& size);
  Size3 chooseGroupSize(Instance& instance, const Size3& global);
  static void requireGroupFits(const Instance& instance, const Size3& global, const Size3& local);

  Ref<Program> program_;
  std::string name_;

  std::mutex mutex_; ///< guards the rest
  std::deque<Instance> instances_;
  Instance* current_ = nullptr; ///< the last one launched, which is the likeliest to be next
  Arguments arguments_;
  uint64_t lastVersion_ = 0;
  bool indirectAccess_ = false;
  ze_cache_config_flags_t cacheConfig_ = 0;
  bool exposed_ = false; ///< the program may change the group size behind the adapter's back
};

} // namespace zesim::adapter
