#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/writer.h"
#include "support/text.h"

#include <gmock/gmock.h>

namespace zesim::topology {
namespace {

Topology under(std::string_view release, const std::string& rest = "devices: [{name: a, model: arc-b580}]") {
  return parse("version: 1\nDriver Release: " + std::string(release) + "\n" + rest, "m.yaml");
}

Properties device(const std::string& entry) {
  return parse("{version: 1, devices: [{name: a, " + entry + "}]}", "m.yaml").cards[0].properties;
}

TEST(Release, IsReadAsPeopleAndToolsWriteIt) {
  EXPECT_EQ(load("single").release.name, "25.18");
  for (const char* spelling : {"26.31", "' 26.31 '", "26.31.39395", "26.31.39395.13"})
    EXPECT_EQ(under(spelling).release.build, 39395U) << spelling;
  EXPECT_EQ(under("25.4").release.name, "25.40");
  EXPECT_THAT([] { under("26.32"); },
              testing::ThrowsMessage<InputError>(testing::AllOf(
                  testing::StartsWith("m.yaml:2:"), testing::HasSubstr("unknown release '26.32'; did you mean"))));
}

TEST(Release, ChoosesAModelsBehaviourUnlessTheFileDoes) {
  EXPECT_EQ(under("26.14").cards[0].properties.cpuCopyToDevice, 0U);
  EXPECT_EQ(under("26.27").cards[0].properties.cpuCopyToDevice, 4 * MiB);
  EXPECT_EQ(under("26.31").cards[0].properties.cpuCopyToDevice, 10 * MiB);
  EXPECT_EQ(under("26.31").cards[0].properties.maxAllocation, 11605 * MiB);
  EXPECT_FALSE(under("25.22").quirks.symmetricPeerCache);
  EXPECT_TRUE(under("25.27").quirks.symmetricPeerCache);

  const Topology own =
      under("26.31", "devices: [{name: a, model: arc-b580, deferred_backing: no}]\nquirks: {symmetric_peer_cache: no}");
  EXPECT_FALSE(own.defersBacking(0));
  EXPECT_FALSE(own.quirks.symmetricPeerCache);
  EXPECT_TRUE(sameMachine(parse(write(own), "again.yaml"), own)) << write(own);
}

TEST(Release, EachIsWrittenAndReadBack) {
  for (const DriverRelease& release : driverReleases())
    EXPECT_TRUE(sameMachine(parse(write(under(release.name)), "again.yaml"), under(release.name))) << release.name;
}

TEST(Generation, FollowsADevicesOwnIpVersion) {
  const auto generation = [](const GenerationProperties& properties) { return properties; };
  EXPECT_EQ(generation(device("model: arc-a770, ip_version: 12.60.3")), generation(modelProperties("max-1100")));
  EXPECT_EQ(generation(device("model: max-1550, ip_version: 12.55.8")), generation(modelProperties("arc-a770")));
  EXPECT_FALSE(device("model: arc-a770, flat_hierarchy: false, ip_version: 12.60.7").flatHierarchy);
}

TEST(Generation, ACardThatIsMadeIntegratedUsesTheHostsMemory) {
  const Properties integrated = device("model: arc-a770, integrated: true");
  EXPECT_TRUE(integrated.hostAtomics);
  EXPECT_EQ(integrated.memoryType, MemoryType::Ddr5);
  EXPECT_EQ(integrated.cpuCopyToDevice, 0U);
  EXPECT_FALSE(device("model: uhd-770, integrated: false").hostAtomics);
}

} // namespace
} // namespace zesim::topology
