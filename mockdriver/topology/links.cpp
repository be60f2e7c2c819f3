#include "mockdriver/topology/links.h"

#include "mockdriver/topology/catalogue.h"
#include "support/quoting.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace zesim::topology {
namespace {

/// What an entry says about each link that it makes.
struct Attributes {
  explicit Attributes(const Value& entry) {
    if (const auto value = entry.find("kind"))
      kind = static_cast<LinkKind>(value->choice("link kind", linkKindNames()));
    if (const auto value = entry.find("atomics"))
      atomics = value->boolean();
    if (const auto value = entry.find("latency"))
      latencyNs = value->nanoseconds();
    if (const auto value = entry.find("bandwidth")) {
      bandwidth = value->bandwidth();
      if (bandwidth == 0U)
        value->fail("bandwidth must be above 0; for no link, leave the entry out");
    }
  }

  std::optional<LinkKind> kind;
  bool atomics = false;
  std::optional<uint64_t> bandwidth, latencyNs;
};

class LinkReader {
public:
  explicit LinkReader(const Devices& devices) : devices_(devices) {}

  std::vector<Link> read(const Value& section) {
    for (const Value& entry : section.items())
      readEntry(entry);
    return std::move(links_);
  }

private:
  void readEntry(const Value& entry) {
    entry.allowKeys(
        {"accessor", "owner", "between", "mesh", "ring", "one_way", "kind", "atomics", "bandwidth", "latency"});
    const auto between = entry.find("between"), mesh = entry.find("mesh"), ring = entry.find("ring");
    const bool directed = entry.find("accessor") || entry.find("owner");
    if (std::ranges::count(std::initializer_list<bool>{directed, !!between, !!mesh, !!ring}, true) != 1)
      entry.fail("a link takes exactly one of: 'accessor' with 'owner', 'between', 'mesh', 'ring'");
    const auto oneWay = entry.find("one_way");
    const bool ringBothWays = !(oneWay && oneWay->boolean());
    if (oneWay && !ring)
      oneWay->fail("'one_way' goes with 'ring'; a single one-way link is written with 'accessor' and 'owner'");

    const Attributes attributes(entry);
    const auto connect = [&](Endpoint accessor, Endpoint owner, bool bothWays) {
      add(entry, attributes, Accessor(accessor), Owner(owner));
      if (bothWays)
        add(entry, attributes, Accessor(owner), Owner(accessor));
    };
    if (directed) {
      const Endpoint accessor = devices_.endpoint(entry.require("accessor"));
      connect(accessor, devices_.endpoint(entry.require("owner")), false);
      return;
    }

    const Value names = between ? *between : mesh ? *mesh : *ring;
    const std::vector<Endpoint> members = devices_.endpoints(names);
    if (between && members.size() != 2)
      names.fail(fmt::format("'between' takes two devices, not {}; for more, use 'mesh' or 'ring'", members.size()));
    if (members.size() < 2)
      names.fail("a mesh or ring needs at least two devices");
    for (size_t i = 0; i < members.size(); ++i) {
      if (ring)
        connect(members[i], members[(i + 1) % members.size()], ringBothWays);
      else
        for (size_t j = i + 1; j < members.size(); ++j)
          connect(members[i], members[j], true);
    }
  }

  void add(const Value& entry, const Attributes& attributes, Accessor<Endpoint> accessor, Owner<Endpoint> owner) {
    if (++added_ > maxLinks)
      entry.fail(fmt::format("more than the limit of {} one-way links", maxLinks));
    const Endpoint from = accessor.device, to = owner.device;
    const bool oneCard = from.card == to.card;
    if (oneCard && (from == to || !from.tile || !to.tile))
      entry.fail(fmt::format("a link from {} to itself", quote(devices_.cards()[from.card].name)));

    Link link = makeLink(accessor, owner, attributes.kind.value_or(oneCard ? LinkKind::Mdfi : LinkKind::Pcie));
    if (link.kind == LinkKind::Mdfi && !oneCard)
      entry.fail("an mdfi link joins two tiles of one card");
    link.atomics = attributes.atomics;
    link.bandwidth = attributes.bandwidth.value_or(link.bandwidth);
    link.latencyNs = attributes.latencyNs.value_or(link.latencyNs);
    link.line = {entry.line()};

    const auto [position, isNew] = positions_.emplace(key(from) << 32 | key(to), links_.size());
    if (isNew)
      links_.push_back(link);
    else if (const Link& first = links_[position->second]; first != link)
      entry.fail(fmt::format("duplicate link from {} to {}: line {} describes it differently",
                             quote(devices_.cards()[from.card].name), quote(devices_.cards()[to.card].name),
                             first.line.number));
  }

  static uint64_t key(Endpoint endpoint) { return endpoint.card << 8 | (endpoint.tile ? *endpoint.tile + 1 : 0); }

  const Devices& devices_;
  std::vector<Link> links_;
  std::unordered_map<uint64_t, size_t> positions_; ///< in links_, by both ends
  size_t added_ = 0;                               ///< repeats included
};

} // namespace

std::vector<Link> readLinks(const Value& section, const Devices& devices) {
  return LinkReader(devices).read(section);
}

} // namespace zesim::topology
