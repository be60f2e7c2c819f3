#pragma once

#include "mockdriver/topology/topology.h"
#include "mockdriver/topology/yaml.h"

#include <map>

namespace zesim::topology {

/// The cards of a file, and the names by which its other sections refer to them. Names match in any letter case.
/// Everything here throws InputError.
class Devices {
public:
  /// Reads a `devices` section.
  explicit Devices(const Value& section, const DriverRelease& release = {});

  const std::vector<Card>& cards() const { return cards_; }
  /// A card, or a tile written card.0.
  Endpoint endpoint(const Value& name) const;
  CardIndex card(const Value& name) const;
  /// A name or a list of names. The name of an entry with `count` stands for all of its cards.
  std::vector<Endpoint> endpoints(const Value& names) const;

private:
  struct Named {
    CardIndex first = 0;
    std::optional<uint32_t> count; ///< set for the name of an entry with `count`
    int line = 0;
  };

  void readEntry(const Value& entry, const DriverRelease& release);
  void addName(const Value& where, const std::string& name, Named named);

  std::vector<Card> cards_;
  std::map<std::string, Named> names_; ///< by lower-case name
};

} // namespace zesim::topology
