#include "proof/steps/name_reader.h"

#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::proof {

Device NameReader::listed(const Value& where, Device device) const {
  const topology::Card& card = machine_.cards[device.card];
  if (scope_.start().flat && card.properties.tiles > 1 && !device.tile)
    where.fail(fmt::format("under a flat hierarchy {} is no device; name a tile, such as {}", quote(card.name),
                           quote(card.name + ".0")));
  return device;
}

Device NameReader::device(const Value& name) const {
  return listed(name, devices_.endpoint(name));
}

std::vector<Device> NameReader::members(const Value& names) const {
  std::vector<Device> devices = devices_.endpoints(names);
  if (devices.empty())
    names.fail("a context needs at least one device");
  for (const Device& member : devices)
    listed(names, member);
  return devices;
}

/// Names match as map keys do, because `resident` has them as keys.
const Scope::Entry* NameReader::named(const Value& value) const {
  const std::string name = topology::canonical(value.text());
  if (name.empty())
    value.fail("a name cannot be empty");
  for (const auto& [written, entry] : scope_.entries())
    if (topology::canonical(written) == name)
      return &entry;
  return nullptr;
}

std::string NameReader::fresh(const Value& name) const {
  if (named(name))
    name.fail(fmt::format("the name {} is in use", quote(name.text())));
  return std::string(trim(name.text()));
}

const Scope::Entry& NameReader::existing(const Value& name, std::string_view what, Kinds kinds) const {
  const Scope::Entry* entry = named(name);
  if (entry && std::ranges::count(kinds, entry->kind) == 1)
    return *entry;
  topology::Names names;
  for (const Scope::Kind kind : kinds)
    for (const Scope::Entry* candidate : scope_.all(kind))
      names.push_back(candidate->name);
  name.fail(names.empty() ? fmt::format("unknown {} {}; there is none at this step", what, quote(name.text()))
                          : topology::unknownName(what, name.text(), names));
}

std::string NameReader::context(const Value& step) const {
  if (const auto name = step.find("context"))
    return existing(*name, "context", {Scope::Kind::Context}).name;
  const auto contexts = scope_.all(Scope::Kind::Context);
  if (contexts.size() != 1)
    step.fail(contexts.empty() ? "there is no context at this step; make one with {do: context, ...}"
                               : "there are several contexts at this step; choose one with 'context'");
  return contexts.front()->name;
}

} // namespace zesim::proof
