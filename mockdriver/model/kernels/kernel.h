#pragma once

#include "mockdriver/model/kernels/module.h"

namespace zesim::model {

/// What the program sets on a kernel. A launch takes a copy when it is appended.
struct KernelSettings {
  std::vector<std::byte> arguments;
  kernel::Extent groupSize{1, 1, 1};
  kernel::Index globalOffset{};
  ze_kernel_indirect_access_flags_t indirectAccess = 0;
  /// By argument, each with its id. Like Intel's driver, this copies an image's description when it is set.
  std::map<uint32_t, std::pair<uint64_t, kernel::Image>> images;
};

class Kernel : public ContextObject {
public:
  static constexpr Kind kind{"kernel"};

  Kernel(Core& core, Module& module, std::shared_ptr<kernel::Kernel> code);

  const kernel::KernelInfo& info() const { return code->info(); }
  /// A null value gives zeros; for local memory, only the size counts.
  void setArgument(uint32_t index, size_t size, const void* value);
  uint32_t maxGroupSize() const { return module->device.properties().maxGroupSize; }
  void setGroupSize(kernel::Extent size);
  kernel::Extent suggestGroupSize(kernel::Extent globalSize) const;
  /// Compiles for the present group size, dropping the lock if that is still to do. Refuses if it fails.
  void compile() const;
  /// Its own variables, and its arguments as they now stand.
  uint64_t localBytes() const;
  /// How many work-groups of the present size a cooperative launch may have.
  uint32_t maxCooperativeGroups() const;
  /// The 64 bits of a Pointer or Local argument.
  uint64_t wordOf(const kernel::Parameter& parameter) const;
  std::optional<size_t> firstUnsetArgument() const;
  /// For a mutable list to change. It has this one's name, and no handle.
  std::shared_ptr<Kernel> copy(const KernelSettings& with) const;
  void forgetArguments();

  const std::shared_ptr<Module> module;
  const std::shared_ptr<kernel::Kernel> code;
  /// The linked modules whose functions or variables it uses, and its own.
  const std::vector<std::shared_ptr<Object>> modules;
  KernelSettings settings;

private:
  /// What a kernel gets for the handle of an image or a sampler.
  uint64_t bindHandle(uint32_t index, size_t size, const void* value);

  Core& core_;
  std::vector<bool> isSet_;
};

} // namespace zesim::model
