#pragma once

#include "proof/run/rig.h"

#include <set>

namespace zesim::proof {

/// Carries out steps as a program would: it owns contexts, queues and memory, and knows which bytes should be where.
/// One thread at a time; several programs can share a rig.
class Program {
public:
  explicit Program(Rig& rig) : rig_(rig) {}

  /// Whether the operation is to be left out, because it depends on an earlier one that failed or was left out.
  /// Ask once about each step, in order.
  bool skips(const Operation& operation);
  /// Fills in the outcome's result, answers and damage. Throws Violation.
  void perform(const Step& step, Outcome& outcome);
  /// Adds to each block the names of the allocations in it.
  void locateAllocations(std::vector<Block>& blocks) const;
  std::vector<std::string> contextNames() const;

private:
  using Handle = Client::Handle;
  using Bytes = std::vector<uint8_t>;

  struct Context {
    Handle handle = nullptr;
    std::vector<std::pair<Device, Handle>> queues;
  };
  struct Allocation {
    std::string context;
    Device owner;
    uint8_t* address = nullptr;
    uint64_t size = 0;
  };
  struct Buffer {
    std::string context;
    Handle handle = nullptr;
    Bytes contents;
    uint64_t moves = 0;
  };
  /// Queued commands use its bytes, so it lives until their queue has been finished or released.
  struct UncheckedCopy {
    Copy copy;
    Bytes expected;         ///< with the guard bytes that follow the copied ones
    Bytes readInOrder;      ///< where the command after a queued copy reads its destination to
    bool submitted = false; ///< all of its commands were accepted, so there is something to check
  };

  void run(const Start&) {}
  void run(const CreateContext& step);
  void run(const ReleaseContext& step);
  void run(const Allocate& step);
  void run(const CreateBuffer& step);
  void run(const Free& step);
  void run(const Enable& step);
  void run(const Disable& step);
  void run(const Query& step);
  void run(const Copy& step);
  void run(const Move& step);

  /// Opens the window in which the step's fault applies and its calls are counted.
  Tap::Window window() { return {rig_.tap(), step_->fault}; }
  Client& client() { return rig_.client(); }
  Handle queue(const std::string& context, const Device& device);
  Bytes freshBytes(uint64_t size);
  void enqueueBetweenWriteAndRead(Handle copier, UncheckedCopy& unchecked);
  void checkCopiesTouching(const std::string& allocation);
  void compare(const Operation& operation, const Bytes& expected, const Bytes& actual);

  Rig& rig_;
  std::map<std::string, Context, std::less<>> contexts_;
  std::map<std::string, Allocation, std::less<>> allocations_;
  std::map<std::string, Buffer, std::less<>> buffers_;
  std::vector<UncheckedCopy> unchecked_;
  /// Names whose latest creation was left out. One may still stand for older memory, whose free failed.
  std::set<std::string, std::less<>> neverMade_;
  uint64_t noise_ = 0;
  /// Both are set during `perform`.
  const Step* step_ = nullptr;
  Outcome* outcome_ = nullptr;
};

} // namespace zesim::proof
