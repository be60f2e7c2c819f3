#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/units.h"
#include "mockdriver/topology/writer.h"
#include "mockdriver/topology/yaml.h"
#include "support/text.h"

#include <gtest/gtest.h>

namespace zesim::topology {
namespace {

const std::string twoCards = "version: 1\n"
                             "devices:\n"
                             "  - {name: a, model: arc-a770}\n"
                             "  - {name: b, model: max-1550}\n";

Topology parsed(const std::string& text) {
  return parse(text, "m.yaml");
}

template <class Action>
std::string errorOf(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

void expectRefused(const std::string& text, const std::string& start) {
  EXPECT_EQ(errorOf([&] { parsed(text); }).substr(0, start.size()), start) << text.substr(0, 400);
}

std::string directions(const Topology& topology) {
  std::string text;
  for (const Link& link : topology.links)
    text += endpointName(topology, link.accessor) + ">" + endpointName(topology, link.owner) + " ";
  return text;
}

std::string repeat(const std::string& text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i)
    all += text;
  return all;
}

TEST(ReadyMachines, HaveTheirDevicesAndLinks) {
  const std::map<std::string_view, std::pair<size_t, size_t>> expected = {
      {"single", {1, 0}},           {"laptop", {1, 0}},          {"igpu-dgpu", {2, 1}},  {"b60x8", {8, 56}},
      {"dual-dgpu", {2, 2}},        {"igpu-dgpu-split", {2, 0}}, {"max1100x4", {4, 12}}, {"aurora", {6, 72}},
      {"dual-dgpu-no-p2p", {2, 0}}, {"one-way-ring", {3, 3}},
  };
  EXPECT_EQ(readyMachineNames().size(), expected.size());
  for (const std::string_view name : readyMachineNames()) {
    const Topology topology = load(std::string(name));
    EXPECT_EQ(std::pair(topology.cards.size(), topology.links.size()), expected.at(name)) << name;
    EXPECT_EQ(topology.file, std::string(name) + ".yaml");
  }
  EXPECT_EQ(directions(load("igpu-dgpu")), "dgpu>igpu ");
  EXPECT_EQ(load("igpu-dgpu").links[0].line.number, 10);
  EXPECT_EQ(directions(load("One_Way_Ring")), "gpu0>gpu1 gpu1>gpu2 gpu2>gpu0 ");
  EXPECT_EQ(load("igpu-dgpu-split").cards[1].driver, 1U);
}

TEST(Models, FillInEveryProperty) {
  EXPECT_EQ(modelNames().size(), 9U);
  for (const std::string_view name : modelNames()) {
    const Properties p = modelProperties(name);
    EXPECT_TRUE(p.productName.starts_with("Intel(R) ")) << name;
    for (const uint64_t value : std::initializer_list<uint64_t>{
             p.pciId, p.ip.packed(), p.memory, p.maxAllocation, p.localMemory, p.slices, p.subslicesPerSlice,
             p.eusPerSubslice, p.threadsPerEu, p.simdWidth, p.subGroupSizes.size(), p.clockMhz, p.timerResolutionNs,
             p.copyFillPattern, p.hostBandwidth, p.memoryBandwidth})
      EXPECT_NE(value, 0U) << name;
  }
  EXPECT_EQ(modelProperties("arc-a770").ip.packed(), 0x030dc008U);
  EXPECT_EQ(modelProperties("arc-a770").maxAllocation, 4 * GiB - 8 * KiB);
  EXPECT_EQ(modelProperties("arc-b580").ip.packed(), 0x05004000U);
  EXPECT_EQ(modelProperties("max-1550").maxAllocation, 65267564544U);
}

TEST(Reader, KeepsTheLargestAllocationInStepWithMemory) {
  const auto largest = [](const std::string& device) {
    return parsed("{version: 1, devices: [{name: a, " + device + "}]}").cards[0].properties.maxAllocation;
  };
  EXPECT_EQ(largest("model: arc-a770, memory: 1 GiB"), GiB);
  EXPECT_EQ(largest("model: arc-a770, memory: 32 GiB"), 4 * GiB - 8 * KiB);
  EXPECT_EQ(largest("model: arc-b580, memory: 32 GiB"), 32 * GiB);
  EXPECT_EQ(largest("model: arc-b580, max_allocation: 2 MiB"), 2 * MiB);
}

TEST(Reader, ExpandsShorthands) {
  const auto links = [](const std::string& entry) {
    return directions(parsed("version: 1\ndevices: [{name: g, model: max-1550, count: 3}]\nlinks: [" + entry + "]"));
  };
  EXPECT_EQ(links("{mesh: g}"), "g0>g1 g1>g0 g0>g2 g2>g0 g1>g2 g2>g1 ");
  EXPECT_EQ(links("{ring: [g]}"), "g0>g1 g1>g0 g1>g2 g2>g1 g2>g0 g0>g2 ");
  EXPECT_EQ(links("{ring: [g2, g0]}"), "g2>g0 g0>g2 ");
  EXPECT_EQ(links("{between: [g0.1, g2]}"), "g0.1>g2 g2>g0.1 ");
  EXPECT_EQ(links("{owner: g0, accessor: g1}"), "g1>g0 ");
}

TEST(Reader, GivesLinksTheirDefaults) {
  const Topology topology = parsed(twoCards + "links: [{accessor: a, owner: b}, {accessor: b.0, owner: b.1},\n"
                                              "  {accessor: b, owner: a, kind: xelink, atomics: true, latency: 1ms}]");
  EXPECT_EQ(topology.links[0], (Link{{0}, {1}, LinkKind::Pcie, false, 20'000'000'000, 10'000}));
  EXPECT_EQ(topology.links[1].kind, LinkKind::Mdfi);
  EXPECT_EQ(topology.links[2], (Link{{1}, {0}, LinkKind::XeLink, true, 26'000'000'000, 1'000'000}));
}

TEST(Reader, ReadsQuirksAndFaultsAndSkipsSteps) {
  const Topology topology = parsed(twoCards + R"(
quirks: {symmetric_peer_cache: true, peer_residency_budget: 1 GiB}
faults:
  calls: [{function: zeMemAllocDevice, nth: 3, result: OUT_OF_DEVICE_MEMORY}]
  links: [{accessor: b, owner: a, effect: corrupts}]
  devices: [{device: b, effect: hangs, after: 5}]
steps: [{do: anything}]
)");
  EXPECT_EQ(topology.quirks, (Quirks{true, false, false, GiB}));
  EXPECT_EQ(topology.faults, (Faults{{{Function::zeMemAllocDevice, 3, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY}},
                                     {{1, 0, LinkFault::Behaviour::Corrupts}},
                                     {{1, DeviceFault::Behaviour::Hangs, 5}}}));
}

TEST(Reader, TakesFilesAsPeopleTypeThem) {
  const Topology clean = load("igpu-dgpu");
  for (const char* text : {
           "\xef\xbb\xbfversion: 1\r\ndevices:\r\n- name: igpu\r\n  model: uhd-770\r\n- name: dgpu\r\n"
           "  model: arc-a770\r\n  memory: 16GiB\r\nlinks:\r\n- accessor: dgpu\r\n  owner: igpu\r\n",
           "# old Mac\rversion: 1\rdevices:\r- {name: igpu, model: uhd-770}\r"
           "- {name: dgpu, model: arc-a770, memory: 16384 MiB}\rlinks: [{accessor: dgpu, owner: igpu}]\r",
           "---\nVersion: '1'\nDEVICES: [{Name: igpu, model: UHD 770}, {name: dgpu, model: Arc_A770, memory: 16 gib}]\n"
           "links: [{accessor: DGPU, owner: ' igpu ', kind: PCIe, atomics: No}]\nquirks:\n...\n---\n",
           "version: 1\r\ndevices: # mixed line ends\r- {name: igpu, model: UHD770, tiles: 1.0}\n"
           "- {name: dgpu, model: Arc  A770, memory: 16 GiB}\r\r\n# one way\r"
           "links: [{accessor: dgpu, owner: igpu, kind: PCI-E}]\nquirks: {deferredBacking: no}\n",
           "version: 1\ndevices:\n- &first {name: &i igpu, model: uhd-770, driver: 0}\n"
           "- {<<: *first, name: dgpu, model: arc-a770, memory: 17179869184}\nlinks: [{accessor: dgpu, owner: *i}]",
       })
    EXPECT_TRUE(sameMachine(parsed(text), clean)) << text;
}

TEST(Reader, NamesThePlaceTheCauseAndTheNearestName) {
  const std::pair<std::string, std::string> cases[] = {
      {"link: []", "m.yaml:5: unknown key 'link'; did you mean 'links'?"},
      {"  - {name: c, modle: arc-a770}", "m.yaml:5: unknown key 'modle'; did you mean 'model'?"},
      {"  - {name: c, model: b580}", "m.yaml:5: unknown model 'b580'; did you mean 'arc-b580'?"},
      {"  - {name: c}", "m.yaml:5: devices: missing key 'model'"},
      {"  - name:\n    model: arc-a770", "m.yaml:5: name: expected a single value, found nothing"},
      {"  - {name: A, model: arc-a770}", "m.yaml:5: duplicate device name 'A', first on line 3"},
      {"  - {name: c.0, model: arc-a770}", "m.yaml:5: device name 'c.0' would read as a tile"},
      {"  - {name: \"\\e[2J\", model: arc-a770}", "m.yaml:5: device name '\\x1b[2J' holds a control character"},
      {"Version: 1", "m.yaml:5: duplicate key 'Version', first on line 1"},
      {"  - {name: c, model: arc-a770, memory: 16 GiG}", "m.yaml:5: memory: unknown unit 'GiG'; did you mean 'GiB'?"},
      {"  - {name: c, model: arc-a770, memory: 16}", "m.yaml:5: memory: '16' needs a unit"},
      {"  - {name: c, model: arc-a770, memory: 0}", "m.yaml:5: memory: expected a size above 0"},
      {"  - {name: c, model: max-1100, default_sub_group_size: 8}", "m.yaml:5: default_sub_group_size is not among"},
      {"  - {name: c, model: arc-a770, max_allocation: 1 TiB}", "m.yaml:5: max_allocation is more than"},
      {"  - {name: c, model: arc-a770, tiles: -1}", "m.yaml:5: tiles: expected a whole number from 1 to 4, not '-1'"},
      {"  - {name: c, model: arc-a770, sub_group_sizes: [12]}", "m.yaml:5: sub-group size 12 is not a power of two"},
      {"links:\n- {accessor: a, owner: bb}", "m.yaml:6: unknown device 'bb'; did you mean 'b'?"},
      {"links:\n- {accessor: a}", "m.yaml:6: links: missing key 'owner'"},
      {"links:\n- {between: [a, a]}", "m.yaml:6: a link from 'a' to itself"},
      {"links:\n- {between: [a, b.2]}", "m.yaml:6: there is no 'b.2': 'b' has tiles 0 to 1"},
      {"links:\n- {between: [a.0, b]}", "m.yaml:6: there is no 'a.0': 'a' is not divided into tiles"},
      {"links:\n- {between: [a]}", "m.yaml:6: 'between' takes two devices, not 1"},
      {"links:\n- {between: [a, b], owner: a}", "m.yaml:6: a link takes exactly one of"},
      {"links:\n- {between: [a, b], one_way: true}", "m.yaml:6: 'one_way' goes with 'ring'"},
      {"links:\n- {between: [a, b], kind: mdfi}", "m.yaml:6: an mdfi link joins two tiles of one card"},
      {"links:\n- {between: [a, b], bandwidth: 9 Gb/s}", "m.yaml:6: bandwidth: unit 'Gb/s' could mean bits"},
      {"links:\n- {mesh: [a, b]}\n- {mesh: [a, b], atomics: on}", "m.yaml:7: duplicate link from 'a' to 'b': line 6"},
      {"faults: {devices: [{device: b.0, effect: lost}]}", "m.yaml:5: 'b.0' is a tile; name its card, 'b'"},
      {"faults: {calls: [{function: zeMemAllocDevise, result: DEVICE_LOST}]}",
       "m.yaml:5: function: unknown function 'zeMemAllocDevise'; did you mean 'zeMemAllocDevice'?"},
      {"links: {between: [a, b]}", "m.yaml:5: links: expected a list, with '- ' before each entry, found a map"},
      {"links:\n- between:a",
       "m.yaml:6: links: expected 'key: value' pairs, found 'between:a' (put a space after ':')"},
      {"  - {name:c}", "m.yaml:5: unknown key 'name:c'; did you mean 'name'? (put a space after ':')"},
      {"quirks:none\nlinks: []", "m.yaml:6: not valid YAML: illegal map value (line 5: put a space after ':')"},
      {"links:\n-accessor: a\n owner: b",
       "m.yaml:7: not valid YAML: illegal map value (line 6: put a space after '-')"},
      {"quirks: {deferred_backing: -1}", "m.yaml:5: deferred_backing: expected true or false, not '-1'"},
      {"links: [{", "m.yaml:5: not valid YAML"},
      {"---\nversion: 1", "m.yaml:6: a second YAML document"},
  };
  for (const auto& [tail, message] : cases)
    expectRefused(twoCards + tail, message);
  EXPECT_EQ(errorOf([] { Value::parse("{do:start}", "s.yaml").require("do"); }),
            "s.yaml:1: missing key 'do' (put a space after ':')");
  expectRefused("", "m.yaml:1: the file is empty");
  expectRefused(", a", "m.yaml:1: not valid YAML");
  expectRefused("devices: []", "m.yaml:1: missing key 'version'");
  expectRefused("version: 2\nfuture: 1", "m.yaml:1: version '2' is not known");
  expectRefused("version: 1\ndevices: []", "m.yaml:2: a machine needs at least one device");
  EXPECT_TRUE(errorOf([] { load("arora"); }).starts_with("unknown machine or file 'arora'; did you mean 'aurora'?"));
  EXPECT_EQ(errorOf([] { load("./no-such-file"); }), "./no-such-file: No such file or directory");
  EXPECT_EQ(errorOf([] { load("/"); }), "/: Is a directory");
}

TEST(Reader, RefusesWhatIsPastItsLimits) {
  const std::string largest = "version: 1\ndevices:\n- {name: g, model: arc-a770, count: 256}\n";
  EXPECT_EQ(parsed(largest + "links: [{mesh: g}]").links.size(), 256U * 255U);
  expectRefused(largest + "- {name: h, model: arc-a770}", "m.yaml:4: more than the limit of 256 devices");
  expectRefused(largest + "links: [{mesh: g}, {mesh: g}, {mesh: g}]", "m.yaml:4: more than the limit of 131072");
  expectRefused(twoCards + std::string(maxTextBytes, '#'), "m.yaml: larger than the limit of 1 MiB");
  EXPECT_EQ(errorOf([] { load("/dev/zero"); }), "/dev/zero: larger than the limit of 1 MiB");
  expectRefused("steps: " + repeat("[", 5000), "m.yaml:1: nested more than 32 levels deep");
  expectRefused("steps: &loop [*loop]", "m.yaml:1: an alias stands inside the value that it names");

  std::string laughs = "steps:\n- &a0 [x]\n", tower = laughs;
  for (int i = 1; i < 40; ++i) {
    const std::string start = "- &a" + std::to_string(i) + " [", previous = "*a" + std::to_string(i - 1) + ", ";
    laughs += start + repeat(previous, 10) + "]\n";
    tower += start + previous + "]\n";
  }
  expectRefused(laughs, "m.yaml:8: more than 500000 values");
  expectRefused(tower, "m.yaml:31: nested more than 32 levels deep");
}

TEST(Units, AreExact) {
  EXPECT_EQ(parseBytes("1.5 GiB"), 1536 * MiB);
  EXPECT_EQ(parseBytes("16\u00a0GB"), 16'000'000'000U);
  EXPECT_EQ(parseBandwidth("28.6 gb / s"), 28'600'000'000U);
  EXPECT_EQ(parseDuration("6.4\u00b5s"), 6400U);
  EXPECT_EQ(parseDuration(".5 s"), 500'000'000U);
  EXPECT_EQ(formatBandwidth(28'600'000'000), "28.6 GB/s");
  EXPECT_EQ(formatDuration(0), "0 ns");
  for (const char* text : {"", "GiB", "-1 GiB", "1,5 GiB", "1.2.3 GiB", "1e3 GiB", "99999999999 TiB", "16 GB/s"})
    EXPECT_THROW(parseBytes(text), InputError) << text;
}

TEST(CallFaults, ReadAsTheFlagWritesThem) {
  EXPECT_EQ(failureNamed("Device lost"), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(formatCallFault(parseCallFault(" zememallocdevice : 3 = ZE_RESULT_ERROR_DEVICE_LOST")),
            "zeMemAllocDevice:3=DEVICE_LOST");
  for (const char* text : {"zeInit", "zeInit=UNKNOWN", "zeInit:0=UNKNOWN", "zeInit:1=SUCCESS", "zeInit:1=", "x:1=y"})
    EXPECT_THROW(parseCallFault(text), InputError) << text;
}

} // namespace
} // namespace zesim::topology
