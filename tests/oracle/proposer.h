#pragma once

#include "proof/generate/dice.h"
#include "tests/oracle/program.h"

namespace zesim::oracle {

/// Proposes the steps of one program, blindly. It keeps to a few buffers, lists, events and calls, so that they meet.
class Proposer {
public:
  enum class Call { AwaitList, AwaitEvent, Signal, Reset, DestroyEvent, Renew, Write, Read, Free, Address };

  explicit Proposer(proof::Dice& dice);

  Step step();
  /// One that changes which addresses lead to memory.
  Step addressStep();
  const std::vector<size_t>& usedBuffers() const { return buffers_; }

private:
  template <class Choice>
  void addSome(std::vector<Choice>& choices, Choice last, size_t fewest, size_t most);
  Address address(size_t alignment = 1);
  size_t size();
  uint8_t value();
  Command command();
  size_t stream();
  Step hostStep();

  proof::Dice& dice_;
  std::vector<size_t> buffers_, lists_, events_; ///< with repeats, which make a choice likelier
  std::vector<Command::Kind> commands_;
  std::vector<Call> calls_;
  std::vector<Address> sources_;     ///< of the commands proposed so far
  std::optional<Command> lastWrite_; ///< a recent one, whose bytes later commands may read
  std::optional<Pages> pages_;       ///< of the latest step that had some
  unsigned appendPercent_, waitPercent_, regionPercent_, reusePercent_;
};

} // namespace zesim::oracle
