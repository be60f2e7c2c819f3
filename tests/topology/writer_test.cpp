#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/writer.h"
#include "support/text.h"

#include <gtest/gtest.h>

#include <random>

namespace zesim::topology {
namespace {

/// Valid machines that use every part of the format, with names that YAML would misread if they were not quoted.
class Generator {
public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  Topology machine() {
    Topology topology;
    for (uint32_t i = 0, cards = between(1, 4); i < cards; ++i)
      topology.cards.push_back(card(i));
    for (CardIndex accessor = 0; accessor < topology.cards.size(); ++accessor) {
      for (CardIndex owner = 0; owner <= accessor; ++owner)
        addLinks(topology, accessor, owner);
      if (sometimes())
        topology.faults.devices.push_back({accessor, static_cast<DeviceFault::Behaviour>(between(0, 1)), random_()});
      if (sometimes())
        topology.faults.calls.push_back(
            {static_cast<Function>(random_() % functionCount), accessor + 1, ZE_RESULT_ERROR_DEVICE_LOST});
    }
    topology.quirks = {sometimes(), sometimes(), sometimes(),
                       sometimes() ? std::optional(random_() >> between(0, 63)) : std::nullopt};
    return topology;
  }

  std::string awkwardText() {
    const char* pieces[] = {"gpu", "null", "~", "\"", "'", "\\", ": ",     " #",
                            "[",   "}",    ",", "*",  "&", "-",  "\u00e9", "1"};
    std::string text;
    for (uint32_t i = between(1, 3); i > 0; --i)
      text += pieces[random_() % std::size(pieces)];
    return std::string(trim(text));
  }

private:
  uint32_t between(uint32_t least, uint32_t most) {
    return least + static_cast<uint32_t>(random_() % (most - least + 1));
  }
  bool sometimes() { return random_() % 3 == 0; }

  Card card(uint32_t index) {
    Card card = makeCard(awkwardText() + std::string(index, 'x'), modelNames()[between(0, 8)]);
    card.driver = between(0, 2);
    Properties& p = card.properties;
    for (uint32_t* number :
         {&p.pciId, &p.ip.architecture, &p.ip.release, &p.ip.revision, &p.tiles, &p.slices, &p.subslicesPerSlice,
          &p.eusPerSubslice, &p.threadsPerEu, &p.simdWidth, &p.clockMhz, &p.timerResolutionNs, &p.computeEngines,
          &p.copyEngines, &p.linkCopyEngines, &p.copyFillPattern})
      *number = sometimes() ? between(1, 4) : *number;
    for (bool* flag : {&p.integrated, &p.fp64, &p.ecc, &p.onDemandPaging, &p.sharedSystemMemory})
      *flag = *flag != sometimes();
    for (uint64_t* large : {&p.memory, &p.maxAllocation, &p.hostBandwidth, &p.memoryBandwidth})
      *large = sometimes() ? uint64_t{between(1, 5000)} << between(0, 30) : *large;
    p.maxAllocation = std::min(p.maxAllocation, p.memory);
    if (sometimes()) {
      p.productName = awkwardText();
      p.localMemory = between(1, 100'000);
      p.subGroupSizes = {1U << between(0, 2), 64};
    }
    return card;
  }

  void addLinks(Topology& topology, CardIndex a, CardIndex b) {
    const auto end = [&](CardIndex card) {
      const uint32_t tiles = topology.cards[card].properties.tiles;
      return Endpoint{card, tiles > 1 && (a == b || sometimes()) ? std::optional(between(0, tiles - 1)) : std::nullopt};
    };
    const Endpoint first = end(a), second = end(b);
    if (first == second)
      return;
    Link link = makeLink(Accessor(first), Owner(second), static_cast<LinkKind>(between(0, a == b ? 2 : 1)));
    for (int direction = 0; direction < 2; ++direction) {
      if (sometimes()) {
        link.atomics = sometimes();
        link.bandwidth = 1 + (random_() >> between(1, 63));
        link.latencyNs = random_() >> between(0, 63);
      }
      if (!sometimes())
        topology.links.push_back(link);
      if (a != b && sometimes())
        topology.faults.links.push_back(
            {link.accessor.card, link.owner.card, static_cast<LinkFault::Behaviour>(between(0, 1))});
      std::swap(link.accessor, link.owner);
    }
  }

  std::mt19937_64 random_;
};

TEST(Writer, WhatItWritesReadsBackEqual) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    Generator generator(seed);
    const Topology topology = generator.machine();
    const std::string remark = generator.awkwardText() + "\nlinks: 1\r" + generator.awkwardText();
    const std::string text = write(topology, {remark, {{{0, "memory"}, remark}}, {{seed % 3, remark}}});
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + text);
    ASSERT_TRUE(sameMachine(parse(text, "written.yaml"), topology));
  }
}

TEST(Writer, ReadyMachinesReadBackEqual) {
  for (const std::string_view name : readyMachineNames()) {
    const Topology topology = load(std::string(name));
    EXPECT_TRUE(sameMachine(parse(write(topology), "written.yaml"), topology)) << name;
  }
  EXPECT_FALSE(sameMachine(load("dual-dgpu"), load("dual-dgpu-no-p2p")));
}

TEST(Writer, WritesOnlyWhatDiffersOrHasAComment) {
  const Comments comments{"Captured\nby hand", {{{0, "host_bandwidth"}, "guess"}}, {{0, "measured"}}};
  EXPECT_EQ(write(load("igpu-dgpu"), comments), R"(# Captured
# by hand
version: 1
devices:
  - name: igpu
    model: uhd-770
    host_bandwidth: 35 GB/s  # guess
  - name: dgpu
    model: arc-a770
    memory: 16 GiB
links:
  - {accessor: dgpu, owner: igpu}  # measured
)");
}

} // namespace
} // namespace zesim::topology
