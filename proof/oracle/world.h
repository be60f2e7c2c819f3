#pragma once

#include "proof/oracle/link_model.h"
#include "proof/steps/scope.h"
#include "proof/steps/violation.h"

namespace zesim::proof {

/// What the steps so far have made and switched on, worked out from them and the topology alone. Whatever an operation
/// uses must exist.
class World {
public:
  /// Keeps the reference.
  World(const topology::Topology& machine, const Start& start);

  /// What an operation leaves behind whether or not it succeeds, and what it leaves if it does.
  void attempt(const Operation& operation);
  void apply(const Operation& operation);

  bool restricted() const { return scope.start().mode == Mode::Restricted; }
  /// The links that a command's device needs, to reach its memory by itself.
  std::vector<PeerPair> linksOf(const Operation& command) const;
  /// The devices on which a buffer has been used, in order.
  const std::vector<Device>& placesOf(const std::string& buffer) const { return buffers_.at(buffer).places; }
  /// The other cards on which device memory of that context and owner belongs, ascending.
  std::vector<topology::CardIndex> peersOf(const std::string& context, const Device& owner) const;
  /// Whether Unified Runtime lets the kernel use its memory. No adapter can stage that.
  bool allows(const Launch& launch) const;
  /// Whether it asks for more than its device allows in one allocation or, for host memory, a card of the platform.
  bool isOversized(const Allocate& allocate) const;
  bool mayCorrupt(const Operation& operation) const;
  Blame blame(const Operation& operation) const;

  /// "gpu0 -> gpu1"
  std::string describe(const PeerPair& pair) const;

  const topology::Topology& machine;
  Scope scope;
  LinkModel links;
  PairSet enabled, enabledToNoEffect; ///< in restricted mode, and in the default one
  Conditions lasting;                 ///< of the steps so far

private:
  struct BufferHistory {
    std::vector<Device> places;
    bool written = false;
    Conditions conditions; ///< they last, as lost bytes show only when they are read
  };

  Conditions lastingConditionsOf(const Operation& use) const;
  void addConditionsOfCommand(const Operation& command, Conditions& conditions) const;
  void addConditionsOfBuffer(const Operation& use, Conditions& conditions) const;
  bool isSubDevice(const Device& device) const { return device.tile && !scope.start().flat; }
  void addConditionsOfLink(const PeerPair& pair, Conditions& conditions) const;

  std::map<std::string, BufferHistory> buffers_;
};

/// "[gpu0, gpu2]"
std::string describeCards(const topology::Topology& machine, const std::vector<topology::CardIndex>& cards);

} // namespace zesim::proof
