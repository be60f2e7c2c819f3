// `zesim scenario`, `fuzz`, `smoke` and `capture` as users run them. The simulator stands in for the installed driver.

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/writer.h"
#include "tests/cli/shell.h"

#include <set>

namespace zesim::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string twoCards = "version: 1\ndevices: [{name: gpu, model: arc-a770, count: 2}]\n";

/// The start of a shell line whose command finds that machine through the stock loader.
std::string on(const std::string& machine) {
  return "eval \"$(zesim env -t " + machine + ")\"; ";
}

/// Hides whatever GPU this machine has.
const std::string withoutGpu = "ZE_ENABLE_ALT_DRIVERS=$PWD/none.so ";

class ProofCommand : public Shell {};

TEST_F(ProofCommand, ScenarioPointsAtTheLineThatFails) {
  folder.write("good.yaml", twoCards + "steps: [{do: query, accessor: gpu0, owner: gpu1, expect: {access: 0}}]");
  folder.write("bad.yaml",
               twoCards + "steps:\n- do: start\n- {do: query, accessor: gpu0, owner: gpu1, expect: {access: 1}}");
  EXPECT_EQ(sh("zesim scenario good.yaml"), 0);
  EXPECT_EQ(out, "good.yaml: passed, 1 step\n");
  EXPECT_EQ(sh("zesim scenario bad.yaml good.yaml --junit j.xml"), 66);
  EXPECT_THAT(out, HasSubstr("bad.yaml:5: failed[expectation]: access is 0, not 1\n"));
  EXPECT_THAT(out, HasSubstr("2 scenarios, 1 failed"));
  EXPECT_THAT(folder.read("j.xml"), HasSubstr("<failure message=\"bad.yaml:5:"));
}

TEST_F(ProofCommand, ScenarioRefusesBadUsage) {
  folder.write("machine.yaml", twoCards);
  EXPECT_EQ(sh("zesim scenario machine.yaml"), 125);
  EXPECT_THAT(err, HasSubstr("'steps'"));
  EXPECT_EQ(sh("zesim scenario machine.yaml --junit ./machine.yaml"), 125);
  EXPECT_EQ(folder.read("machine.yaml"), twoCards);
  EXPECT_EQ(sh("zesim scenario absent.yaml"), 125);
  EXPECT_EQ(sh("zesim scenario"), 125);
}

TEST_F(ProofCommand, FuzzPrintsTheSeedAndTheNumberOfCases) {
  EXPECT_EQ(sh("zesim fuzz --cases 101 --seed 9 --shard 2/2 --out found && rmdir found"), 0) << out << err;
  EXPECT_THAT(out, ContainsRegex("50 cases run with seed 9 in .*, 0 failed"));
}

TEST_F(ProofCommand, WithoutAGpuSmokeAndCaptureSaySo) {
  EXPECT_EQ(sh(withoutGpu + "zesim smoke --junit j.xml"), 77);
  EXPECT_THAT(err, HasSubstr("no GPU"));
  EXPECT_THAT(folder.read("j.xml"), HasSubstr("<skipped"));
  folder.write("kept.yaml", "kept");
  EXPECT_EQ(sh(withoutGpu + "zesim capture -o kept.yaml"), 77);
  EXPECT_EQ(folder.read("kept.yaml"), "kept");
}

TEST_F(ProofCommand, SmokeExposesTheOneLinkThatCorrupts) {
  folder.write("m.yaml",
               twoCards + "links: [{mesh: gpu}]\nfaults: {links: [{accessor: gpu1, owner: gpu0, effect: corrupts}]}");
  EXPECT_EQ(sh(on("m.yaml") + "zesim smoke --size 64KiB --junit j.xml"), 66);
  EXPECT_THAT(out, ContainsRegex("gpu0 -> gpu1 +direct +[0-9.]+ GB/s +[0-9.]+ GB/s +ok\n"));
  EXPECT_THAT(out, ContainsRegex("gpu1 -> gpu0 +direct[^\n]*FAILED\n"));
  EXPECT_THAT(folder.read("j.xml"), ContainsRegex("gpu1 -&gt; gpu0|gpu1 -> gpu0"));
  EXPECT_THAT(folder.read("j.xml"), HasSubstr("<failure message=\"failed[bytes]"));
}

TEST_F(ProofCommand, ALinkThatRefusesIsCapturedAndGoneAround) {
  folder.write("m.yaml", twoCards + "faults: {links: [{accessor: gpu1, owner: gpu0, effect: refuses}]}");
  EXPECT_EQ(sh(on("m.yaml") + "zesim smoke --size 64KiB"), 0) << out;
  EXPECT_THAT(out, HasSubstr("gpu1 -> gpu0       staged, link refuses"));
  EXPECT_EQ(sh(on("m.yaml") + "zesim capture"), 0);
  EXPECT_THAT(out, HasSubstr("{accessor: gpu1, owner: gpu0, effect: refuses}"));
}

TEST_F(ProofCommand, CaptureMarksAModelThatItHadToGuess) {
  folder.write("m.yaml", "version: 1\ndevices: [{name: gpu, model: arc-b580, pci_id: 0xE20C, memory: 10 GiB}]");
  ASSERT_EQ(sh(on("m.yaml") + "zesim capture"), 0);
  EXPECT_THAT(out, HasSubstr("model: arc-b580  # guess"));
  EXPECT_EQ(topology::parse(out, "capture").cards[0].properties,
            topology::load(folder.path() + "/m.yaml").cards[0].properties);
}

TEST_F(ProofCommand, CaptureRecordsTheReleaseAndTheLimits) {
  ASSERT_EQ(sh(on("single") + "zesim capture"), 0);
  EXPECT_THAT(out, HasSubstr("\ndriver_release: 25.18\n"));
  folder.write("m.yaml", "version: 1\ndriver_release: 26.31\ndevices: [{name: gpu0, model: arc-b580, pcie_width: 4, "
                         "max_group_size: 256, host_atomics: false, timestamp_bits: 40}]");
  ASSERT_EQ(sh(on("m.yaml") + "zesim capture"), 0);
  EXPECT_TRUE(topology::sameMachine(topology::parse(out, "capture"), topology::load(folder.path() + "/m.yaml"))) << out;
}

TEST_F(ProofCommand, CaptureKeepsToAMaskAndDoesNotTakeTilesForCards) {
  EXPECT_EQ(sh(on("aurora") + "ZE_AFFINITY_MASK=0,1 zesim capture"), 125);
  EXPECT_THAT(err, HasSubstr("ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE"));
  ASSERT_EQ(sh(on("aurora") + "ZE_AFFINITY_MASK=0,1 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE zesim capture"), 0);
  EXPECT_EQ(topology::parse(out, "capture").cards.size(), 2U);
}

class ReadyMachine : public Shell, public testing::WithParamInterface<std::string_view> {
protected:
  const std::string name{GetParam()};
};

/// All that Level Zero tells about links: not their latency, nor any speed but that of Xe Link.
std::set<std::string> linksOf(const topology::Topology& machine) {
  const auto end = [](topology::Endpoint e) {
    return std::to_string(e.card) + (e.tile ? "." + std::to_string(*e.tile) : "");
  };
  std::set<std::string> links;
  for (const topology::Link& link : machine.links)
    links.insert(end(link.accessor) + ">" + end(link.owner) + " " + std::string(topology::nameOf(link.kind)) +
                 (link.atomics ? " atomics " : " ") +
                 (link.kind == topology::LinkKind::XeLink ? std::to_string(link.bandwidth) : ""));
  return links;
}

TEST_P(ReadyMachine, IsCapturedWithTheSameDevicesAndLinks) {
  ASSERT_EQ(sh(on(name) + "zesim capture -o first.yaml"), 0) << err;
  EXPECT_EQ(err, "");
  const topology::Topology original = topology::load(name), captured = topology::load(folder.path() + "/first.yaml");
  ASSERT_EQ(captured.cards.size(), original.cards.size());
  for (size_t i = 0; i < original.cards.size(); ++i) {
    topology::Card renamed = original.cards[i];
    renamed.name = captured.cards[i].name;
    EXPECT_TRUE(captured.cards[i] == renamed) << folder.read("first.yaml");
  }
  EXPECT_EQ(linksOf(captured), linksOf(original));

  ASSERT_EQ(sh(on("first.yaml") + "zesim capture"), 0) << err;
  EXPECT_EQ(out, folder.read("first.yaml"));
  EXPECT_THAT(out, HasSubstr("# guess"));
}

TEST_P(ReadyMachine, PassesSmokeWithNoFinding) {
  EXPECT_EQ(sh("zesim run -t " + name + " --fail-on warning -- zesim smoke --size 64KiB --cases 30"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr(" checks, 0 failed"));
  EXPECT_THAT(out, Not(HasSubstr("FAILED")));
}

INSTANTIATE_TEST_SUITE_P(, ReadyMachine, testing::ValuesIn(topology::readyMachineNames()), [](const auto& machine) {
  std::string name(machine.param);
  std::ranges::replace(name, '-', '_');
  return name;
});

} // namespace
} // namespace zesim::test
