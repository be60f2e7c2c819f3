#pragma once

#include "proof/run/workload.h"

namespace zesim::proof {

/// Carries out steps as a correct program would. Whatever a step uses must exist.
class Program {
public:
  /// `progress` is called after each round of a thread.
  Program(Rig& rig, const Profile& profile, std::function<void()> progress)
      : rig_(rig), adapterWaits_(profile.promises), progress_(std::move(progress)) {}

  /// `context` is the one that the operation acts in, if any. Throws Violation.
  Reply perform(const std::string& context, const Operation& operation,
                const std::optional<topology::CallFault>& fault = {});
  /// False for a 2D command that the adapter says it does not have.
  bool canPerform(const std::string& context, const Operation& operation);
  /// Leaves the context as it is, for good, and frees its name.
  void abandon(const std::string& context);

  /// Null if the context has none of that name.
  const Allocation* allocation(const std::string& context, std::string_view name) const;
  std::vector<std::string> contextNames() const;

private:
  struct Live {
    Live(Rig& rig, const CreateContext& step) : context(rig, step), main(context, 0) {}
    Context context;
    Workload main;
    std::list<Workload> ofThreads; ///< kept, as a thread that failed may have left commands that use them
  };

  void dispatch(Live* live, const Operation& operation, Turn& turn);
  void performPeerStep(const Operation& operation, Turn& turn);
  void release(const std::string& name, Turn& turn);
  void runThreads(Live* live, const Threads& step, Turn& turn);
  void runThread(Workload* workload, const Threads& step, Reply& reply);

  Rig& rig_;
  /// Only zesim's adapter is trusted to wait for queued copies by itself, before a disable or a context's end.
  bool adapterWaits_;
  std::function<void()> progress_;
  std::map<std::string, std::unique_ptr<Live>> contexts_;
  std::vector<std::unique_ptr<Live>> abandoned_;
};

} // namespace zesim::proof
