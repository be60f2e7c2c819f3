#pragma once

#include "mockdriver/topology/topology.h"
#include "mockdriver/topology/words.h"

/// The device models and ready machines of topologies/, which are built into the library.
namespace zesim::topology {

Names modelNames();
/// Ignores letter case. Throws InputError for an unknown model.
Properties modelProperties(std::string_view model);
/// A card with all of its model's properties. Throws InputError for an unknown model.
Card makeCard(std::string name, std::string_view model);

struct BuiltInFile {
  std::string_view name;
  std::string_view text;
  /// The comment on the first line.
  std::string_view summary() const { return text.substr(2, text.find('\n') - 2); }
};

std::vector<BuiltInFile> readyMachines();
Names readyMachineNames();

/// A link with its kind's default bandwidth and latency, as the reader makes it.
Link makeLink(Accessor<Endpoint> accessor, Owner<Endpoint> owner, LinkKind kind = LinkKind::Pcie);

/// Names in the order of their enumerations.
Names linkKindNames();
Names linkEffectNames();
Names deviceEffectNames();
std::string_view nameOf(LinkKind kind);
std::string_view nameOf(LinkFault::Behaviour effect);
std::string_view nameOf(DeviceFault::Behaviour effect);

/// "gpu0", or "gpu0.1" for a tile.
std::string endpointName(const Topology& topology, Endpoint endpoint);

} // namespace zesim::topology
