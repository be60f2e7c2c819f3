#pragma once

#include "mockdriver/model/kernels/launch.h"

#include <map>

namespace zesim::model {

/// A regular list whose commands can be changed between its runs. Changes take effect when it is closed again.
///
/// Each change refuses an id that the list has not issued for it, and reports `in-use` while the list is running.
class MutableList final : public CommandList {
public:
  using CommandList::CommandList;

  /// Names the next command. `flags` say what may be changed; `kernels` are those that it may be switched between.
  uint64_t nextCommandId(ze_mutable_command_exp_flags_t flags, std::span<Kernel* const> kernels);

  void setArgument(uint64_t id, uint32_t index, size_t size, const void* value);
  void setGroupCount(uint64_t id, kernel::Extent count);
  void setGroupSize(uint64_t id, kernel::Extent size);
  void setGlobalOffset(uint64_t id, kernel::Index offset);
  /// The new kernel starts with no argument set.
  void setKernel(uint64_t id, const Kernel& kernel);
  void setSignal(uint64_t id, Event& event);
  /// A null event empties its place in the list.
  void setWaits(uint64_t id, std::span<Event* const> events);

  void close() override;
  void reset() override;
  void checkExecution(const Stream& target) const override;

private:
  struct Mutable {
    ze_mutable_command_exp_flags_t flags = 0;
    size_t first = 0; ///< in `commands_`: the command, or the wait that was split from it
    std::vector<std::shared_ptr<Kernel>> kernels;
    std::optional<std::vector<EventUse>> waits; ///< with their empty places, once they have been changed
  };
  /// A launch with changes that await the close.
  struct Draft {
    std::shared_ptr<Kernel> kernel; ///< a copy, which has no handle
    LaunchShape shape;
  };

  [[noreturn]] void refuse(ze_result_t result, uint64_t id, std::string_view why) const;
  Mutable& startChange(uint64_t id, ze_mutable_command_exp_flag_t flag, std::string_view what);
  size_t indexOf(const Mutable& entry) const;
  Draft& draftOf(uint64_t id, ze_mutable_command_exp_flag_t flag, std::string_view what);
  void checkReplacement(uint64_t id, const Event& old, const Event& event) const;

  std::vector<Mutable> mutables_;  ///< by id, from 1
  std::map<size_t, Draft> drafts_; ///< by index in `commands_`
  std::optional<Site> changedAt_;  ///< of a change since the last close
};

} // namespace zesim::model
