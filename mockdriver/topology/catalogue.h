#pragma once

#include "mockdriver/topology/topology.h"
#include "mockdriver/topology/words.h"

/// The device models and ready machines of topologies/, which are built into the library.
namespace zesim::topology {

Names modelNames();
/// Ignores letter case. Throws InputError for an unknown model.
Properties modelProperties(std::string_view model, const DriverRelease& release = {});
/// A card with all of its model's properties. Throws InputError for an unknown model.
Card makeCard(std::string name, std::string_view model, const DriverRelease& release = {});
/// A card of each model under the default release, without a name.
const std::vector<Card>& allModels();
/// The properties that a device has where its file is silent: its model's, but for those that follow the device's own
/// memory, IP version and being integrated.
Properties impliedProperties(const Properties& model, const Properties& device, const DriverRelease& release);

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
