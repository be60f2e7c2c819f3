#pragma once

#include "mockdriver/topology/devices.h"
#include "proof/steps/scope.h"

namespace zesim::proof {

/// Resolves the devices and names that a step of a scenario file mentions. Everything throws topology::InputError.
class NameReader {
public:
  using Value = topology::Value;
  using Kinds = std::initializer_list<Scope::Kind>;

  /// Keeps the references, and follows the scope as it changes.
  NameReader(const topology::Devices& devices, const topology::Topology& machine, const Scope& scope)
      : devices_(devices), machine_(machine), scope_(scope) {}

  Device device(const Value& name) const;
  std::vector<Device> members(const Value& names) const;
  std::string fresh(const Value& name) const;
  /// `what` is what a message calls one of those kinds.
  const Scope::Entry& existing(const Value& name, std::string_view what, Kinds kinds) const;
  /// The step's `context`, or else the only one.
  std::string context(const Value& step) const;

private:
  Device listed(const Value& where, Device device) const;
  const Scope::Entry* named(const Value& value) const;

  const topology::Devices& devices_;
  const topology::Topology& machine_;
  const Scope& scope_;
};

} // namespace zesim::proof
