#pragma once

#include "proof/clients/tap.h"
#include "proof/run/subject.h"

namespace zesim::api {
class Simulation;
}

namespace zesim::proof {

/// A subject, started on a machine and behind a tap, with its devices matched to those of the topology.
class Rig {
public:
  /// Throws Violation if the adapter shows other devices than the machine has, and SetupError if the subject
  /// cannot be loaded.
  Rig(const topology::Topology& machine, const Subject& subject, const Start& start);
  ~Rig();

  /// Null on an installed driver.
  api::Simulation* simulation() { return simulation_.get(); }
  Tap& tap() { return tap_; }
  Client& client() { return *client_; }
  Client::Handle handleOf(const Device& device) const;
  /// Ends the adapter. Throws CallFailed.
  void stop();

private:
  void startClient(const topology::Topology& machine, const Subject& subject, const Start& start);
  void findDevices(const topology::Topology& machine, bool flat);
  void add(const Device& device, Client::Handle handle);

  std::unique_ptr<api::Simulation> simulation_;
  Tap tap_;
  std::unique_ptr<Client> client_;
  std::vector<std::pair<Device, Client::Handle>> devices_;
};

/// Makes the machine the one that the runtime's Level Zero loader finds. The runtime must be loaded.
std::unique_ptr<api::Simulation> simulateUnder(const Runtime& runtime, const topology::Topology& machine,
                                               const Start& start);

/// The functions of the simulator inside this process.
const Driver& simulatorDriver();

} // namespace zesim::proof
