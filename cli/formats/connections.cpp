#include "cli/formats/connections.h"

#include "mockdriver/topology/catalogue.h"

#include <map>

namespace zesim::cli {

std::vector<Connection> connections(const topology::Topology& machine) {
  std::vector<Connection> all;
  std::map<std::pair<std::string, std::string>, size_t> positions;
  for (const topology::Link& link : machine.links) {
    const std::string accessor = endpointName(machine, link.accessor), owner = endpointName(machine, link.owner);
    topology::Link mirror = link;
    std::swap(mirror.accessor, mirror.owner);
    if (const auto found = positions.find({owner, accessor});
        found != positions.end() && all[found->second].link == mirror) {
      all[found->second].bothWays = true;
    } else {
      positions[{accessor, owner}] = all.size();
      all.push_back({link});
    }
  }
  return all;
}

} // namespace zesim::cli
