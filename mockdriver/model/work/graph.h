#pragma once

#include "mockdriver/model/work/capture.h"
#include "mockdriver/model/work/command_list.h"

#include <functional>
#include <unordered_map>

namespace zesim::model {

/// The commands that immediate lists took during a capture.
class Graph final : public ContextObject, public Capture {
public:
  static constexpr Kind kind{"graph"};

  /// One of its lists. The first is the primary one; each other was forked by a wait for an event of its parent's.
  struct Branch {
    std::shared_ptr<CommandList> list;
    size_t parent = 0;
    size_t work = 0;                  ///< its commands that are more than barriers, events and timestamps
    std::optional<size_t> joinedWork; ///< how many of those its parent waits for
    Site forked;
  };

  struct Node {
    size_t branch = 0;
    RecordedCommand command; ///< a counter that it signals stands for the new one of each replay
  };

  Graph(Core& core, Context& context) : ContextObject(context), core_(core) {}

  /// Refuses a list that cannot be captured, and a graph that is not empty.
  void begin(CommandList& list);
  /// Ends the capture on all its lists. Refuses, even so, if a fork is not joined.
  void end(const CommandList& list);
  /// Refuses unless a capture has ended with every fork joined.
  void requireComplete() const;
  void destroy();

  /// Null if there is none.
  const Branch* unjoinedFork() const;
  const std::vector<Branch>& branches() const { return branches_; }
  /// In the order of their appends.
  const std::vector<Node>& nodes() const { return nodes_; }

  void admit(CommandList& list, const Events& events) override;
  void record(const CommandList& list, RecordedCommand&& command) override;
  [[noreturn]] void refuseCall(const Object& listOrEvent) const override;

  std::vector<std::function<void()>> destructionCallbacks;
  size_t executables = 0;       ///< that were made from it and are not destroyed
  bool isKnownToProgram = true; ///< false if a capture made it, so that only the end of that gives its handle

private:
  /// The latest command that signals an event.
  struct Signaller {
    size_t branch = 0;
    size_t work = 0; ///< of its branch, up to and with this command
    std::shared_ptr<Signal> standIn;
    std::shared_ptr<Signal> before; ///< the event's signal outside the graph
  };

  [[noreturn]] void refuse(ze_result_t result, const Object& object, std::string message, std::string hint = {}) const;
  void requireCapturable(const CommandList& list, ze_result_t result) const;
  void requireJoined(ze_result_t result) const;
  size_t branchOf(const CommandList& list) const;
  void stop();

  Core& core_;
  bool capturing_ = false;
  std::vector<Branch> branches_;
  std::vector<Node> nodes_;
  std::unordered_map<std::shared_ptr<Object>, Signaller> signallers_; ///< by event, during the capture
};

} // namespace zesim::model
