#pragma once

#include "proof/clients/client.h"
#include "proof/clients/tap.h"

namespace zesim::proof {

/// An adapter behind a tap, with its devices matched to those of the topology.
class Rig {
public:
  /// Keeps the reference to the driver. Throws Violation if the adapter shows other devices than the machine has.
  Rig(const topology::Topology& machine, const Driver& driver, const Start& start);

  Tap& tap() { return tap_; }
  Client& client() { return *client_; }
  Client::Handle handleOf(const Device& device) const;
  /// Destroys the adapter.
  void stop() { client_.reset(); }

private:
  void findDevices(const topology::Topology& machine, bool flat);
  void add(const Device& device, Client::Handle handle);

  Tap tap_;
  std::unique_ptr<Client> client_;
  std::vector<std::pair<Device, Client::Handle>> devices_;
};

} // namespace zesim::proof
