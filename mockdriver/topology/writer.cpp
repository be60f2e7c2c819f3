#include "mockdriver/topology/writer.h"

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/properties.h"
#include "mockdriver/topology/units.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>

namespace zesim::topology {
namespace {

std::string writeComment(std::string_view comment) {
  std::string text = printable(comment);
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? "" : "  # " + text;
}

template <class Key>
std::string commentOn(const std::map<Key, std::string>& comments, const Key& key) {
  const auto found = comments.find(key);
  return found == comments.end() ? "" : writeComment(found->second);
}

std::string writeHeader(std::string_view header) {
  std::string out;
  for (const char c : printable(trim(header)))
    out += c == '\n' ? "\n# " : std::string(1, c);
  return out.empty() ? "" : "# " + out + "\n";
}

std::string writeRelease(const DriverRelease& release, const Comments& comments) {
  if (release == DriverRelease{} && !comments.release)
    return "";
  return fmt::format("driver_release: {}{}\n", release.name, writeComment(comments.release.value_or("")));
}

std::string writeCard(const Topology& topology, CardIndex index, const Comments& comments) {
  const Card& card = topology.cards[index];
  std::string out;
  const auto line = [&](std::string_view key, const std::string& value, bool needed) {
    const std::string comment = commentOn(comments.cards, {index, std::string(key)});
    if (needed || !comment.empty())
      out += fmt::format("  {} {}: {}{}\n", out.empty() ? '-' : ' ', key, value, comment);
  };
  line("name", yamlScalar(card.name), true);
  line("model", card.model, true);
  line("driver", std::to_string(card.driver), card.driver != 0);

  const Properties implied =
      impliedProperties(modelProperties(card.model, topology.release), card.properties, topology.release);
  for (const PropertyKey& key : propertyKeys())
    line(key.name, key.write(card.properties), key.write(card.properties) != key.write(implied));
  return out;
}

std::string writeAttributes(const Link& link) {
  std::string out;
  if (link.kind != LinkKind::Pcie || link.accessor.card == link.owner.card)
    out += fmt::format(", kind: {}", nameOf(link.kind));
  if (link.atomics)
    out += ", atomics: true";
  const Link plain = makeLink(Accessor(link.accessor), Owner(link.owner), link.kind);
  // A link built in code may leave its bandwidth unset.
  if (link.bandwidth != plain.bandwidth && link.bandwidth != 0)
    out += ", bandwidth: " + formatBandwidth(link.bandwidth);
  if (link.latencyNs != plain.latencyNs)
    out += ", latency: " + formatDuration(link.latencyNs);
  return out;
}

std::string writeLinks(const Topology& topology, const Comments& comments) {
  std::string out;
  const std::vector<Link>& links = topology.links;
  for (size_t i = 0; i < links.size(); ++i) {
    const Link& link = links[i];
    const std::string accessor = yamlScalar(endpointName(topology, link.accessor));
    const std::string owner = yamlScalar(endpointName(topology, link.owner));
    const std::string comment = commentOn(comments.links, i);
    Link back = link;
    std::swap(back.accessor, back.owner);
    if (i + 1 < links.size() && links[i + 1] == back && commentOn(comments.links, i + 1) == comment) {
      out += fmt::format("  - {{between: [{}, {}]{}}}{}\n", accessor, owner, writeAttributes(link), comment);
      ++i;
    } else {
      out += fmt::format("  - {{accessor: {}, owner: {}{}}}{}\n", accessor, owner, writeAttributes(link), comment);
    }
  }
  return out;
}

std::string section(std::string_view heading, const std::string& body) {
  return body.empty() ? "" : fmt::format("{}:\n{}", heading, body);
}

std::string writeQuirks(const Topology& topology) {
  const Quirks& quirks = topology.quirks;
  std::string out;
  if (quirks.symmetricPeerCache != Quirks::of(topology.release).symmetricPeerCache)
    out += fmt::format("  symmetric_peer_cache: {}\n", quirks.symmetricPeerCache);
  if (quirks.deferredBacking)
    out += "  deferred_backing: true\n";
  if (quirks.reuseAddresses)
    out += "  reuse_addresses: true\n";
  if (quirks.peerResidencyBudget)
    out += fmt::format("  peer_residency_budget: {}\n", formatBytes(*quirks.peerResidencyBudget));
  return out;
}

std::string writeFaults(const Topology& topology) {
  const auto name = [&](CardIndex card) { return yamlScalar(topology.cards[card].name); };
  std::string calls, links, devices;
  for (const CallFault& fault : topology.faults.calls)
    calls += fmt::format("    - {{function: {}, nth: {}, result: {}}}\n", functionName(fault.function), fault.nth,
                         resultName(fault.result));
  for (const LinkFault& fault : topology.faults.links)
    links += fmt::format("    - {{accessor: {}, owner: {}, effect: {}}}\n", name(fault.accessor), name(fault.owner),
                         nameOf(fault.behaviour));
  for (const DeviceFault& fault : topology.faults.devices)
    devices += fmt::format("    - {{device: {}, effect: {}, after: {}}}\n", name(fault.card), nameOf(fault.behaviour),
                           fault.after);
  return section("  calls", calls) + section("  links", links) + section("  devices", devices);
}

} // namespace

std::string write(const Topology& topology, const Comments& comments) {
  std::string cards;
  for (CardIndex i = 0; i < topology.cards.size(); ++i)
    cards += writeCard(topology, i, comments);
  return writeHeader(comments.header) + "version: 1\n" + writeRelease(topology.release, comments) +
         section("devices", cards) + section("links", writeLinks(topology, comments)) +
         section("quirks", writeQuirks(topology)) + section("faults", writeFaults(topology));
}

bool sameMachine(const Topology& a, const Topology& b) {
  return a.release == b.release && a.cards == b.cards && a.links == b.links && a.quirks == b.quirks &&
         a.faults == b.faults;
}

std::string yamlScalar(std::string_view text) {
  const std::string lower = lowerCase(text);
  const bool word = !lower.empty() && lower[0] >= 'a' && lower[0] <= 'z' &&
                    lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") == std::string::npos;
  if (word && !findWord(lower, {"null", "true", "false", "yes", "no", "on", "off"}))
    return std::string(text);
  YAML::Emitter emitter;
  emitter << YAML::DoubleQuoted << std::string(text);
  return emitter.c_str();
}

} // namespace zesim::topology
