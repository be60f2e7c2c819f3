#pragma once

#include "mockdriver/model/machine.h"

/// Answers that more than one part of the API gives.
namespace zesim::api {

void describeDevice(const model::Device& device, ze_device_properties_t& properties);
/// Answers for graphs and mutable lists in the chain of `properties`, whose type is `own`. Needs the newer headers.
void describeNewerCapabilities(const topology::Properties& card, uint32_t own, ze_device_properties_t& properties);
std::string driverVersionText(const model::Machine& machine);

/// Fills the peer bandwidth extension. Only Xe Link has figures.
void describePeerBandwidth(const topology::Topology& topology, Accessor<const model::Device*> accessor,
                           Owner<const model::Device*> owner, ze_device_p2p_bandwidth_exp_properties_t& properties);

/// Of the link to the host. All is -1 where it is not known.
ze_pci_speed_ext_t pciSpeedOf(const topology::Properties& card);

} // namespace zesim::api
