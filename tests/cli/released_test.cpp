// What releases have promised. Add to these lists and to stored/, and never take from them or edit a stored file.
#include "mockdriver/topology/reader.h"
#include "tests/cli/shell.h"

#include <nlohmann/json.hpp>

#include <sstream>

namespace zesim::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

class Released : public Shell {
protected:
  Released() { std::filesystem::create_directory_symlink(ZESIM_STORED_DIR, folder.path() + "/stored"); }
};

std::vector<std::string> words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

TEST_F(Released, SubcommandsKeepTheirOptions) {
  const std::string runtime = " --adapter --no-pooling --kernel-races --sub-group-size --suppress";
  const std::string subjects = " --runtime --runtime-adapter --waive";
  const std::pair<std::string, std::string> subcommands[] = {
      {"run", "-t,--topology --report --junit --trace --fail-on --schedule --seed --timeout --fail --break-on-error" +
                  runtime},
      {"sweep", "-t,--topology --schedule --seed --timeout" + runtime},
      {"fuzz",
       "--cases --seconds --seed --shard --out --jobs --fail-on --timeout --report --junit" + runtime + subjects},
      {"env", "-t,--topology --schedule --seed --fail" + runtime},
      {"show", "--format"},
      {"scenario", "--junit" + subjects},
      {"smoke", "--size --cases --seed --junit" + subjects},
      {"capture", "-o,--output"},
      {"list", ""},
      {"doctor", ""},
  };
  for (const auto& [name, options] : subcommands) {
    EXPECT_EQ(sh("zesim " + name + " --help"), 0) << name;
    EXPECT_THAT(words(out), testing::IsSupersetOf(words(options))) << name;
  }
}

TEST_F(Released, ReportsKeepTheirKeys) {
  ASSERT_EQ(sh("zesim run -t single --report r.json -- subject bad-free"), 66);
  const Json report = Json::parse(folder.read("r.json"));
  for (const std::string& key : words("topology exit_code timed_out errors calls/zeMemFree findings/0/rule "
                                      "findings/0/severity findings/0/message findings/0/count findings/0/functions/0 "
                                      "findings/0/notes/0/label findings/0/notes/0/text"))
    EXPECT_TRUE(report.contains(Json::json_pointer("/runs/0/" + key))) << key;
}

TEST_F(Released, NamesThatFilesUseStayKnown) {
  for (const std::string& machine : words("single laptop igpu-dgpu igpu-dgpu-split dual-dgpu dual-dgpu-no-p2p "
                                          "one-way-ring b60x8 max1100x4 aurora"))
    EXPECT_NO_THROW(topology::load(machine));
  for (const std::string& model :
       words("uhd-770 meteor-lake lunar-lake arc-a770 arc-b580 arc-pro-b60 flex-170 max-1100 max-1550"))
    EXPECT_NO_THROW(topology::parse("{version: 1, devices: [{name: a, model: " + model + "}]}", model));

  std::string suppressions = "version: 1\nsuppressions:\n";
  for (const std::string& rule : words("peer-unreachable not-resident wrong-context invalid-free use-after-free "
                                       "out-of-bounds in-use host-access race deadlock invalid-handle invalid-state "
                                       "invalid-argument kernel-unsupported leak link-refused unsupported suspicious"))
    suppressions += "- rule: " + rule + "\n";
  folder.write("s.yaml", suppressions);
  EXPECT_EQ(sh("zesim env -t single --suppress s.yaml"), 0) << err;
}

TEST_F(Released, StoredTopologiesMeanTheSame) {
  for (const std::string stem : {"stored/version-1/topology", "stored/generations", "stored/engines"}) {
    const Json meaning = Json::parse(folder.read(stem + ".json")).flatten();
    for (const std::string& file : {stem + ".yaml", stem + ".json"}) {
      ASSERT_EQ(sh("zesim show --format json " + file), 0) << err;
      const Json shown = Json::parse(out).flatten(); // a later release may show more
      for (const auto& [place, value] : meaning.items())
        EXPECT_EQ(shown.value(place, Json()), value) << file << place;
    }
  }
}

TEST_F(Released, StoredScenariosPass) {
  EXPECT_EQ(sh("zesim scenario stored/version-1/scenario.yaml"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr("passed, 14 steps"));
}

TEST_F(Released, StoredScenariosWithCommandsAndStoredWaiversOpen) {
  EXPECT_EQ(sh("zesim scenario --waive stored/waivers.yaml stored/commands.yaml"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr("passed, 19 steps"));
  EXPECT_THAT(out, HasSubstr("commands.yaml:27: waived[expectation]"));
  EXPECT_EQ(sh("zesim scenario stored/graphs.yaml"), 0) << out << err;
}

TEST_F(Released, StoredSuppressionsAllMatch) {
  EXPECT_EQ(sh("zesim run -t single --suppress stored/version-1/suppressions.yaml -- subject leak bad-free"), 0);
  EXPECT_EQ(err, "zesim: single: no findings\n");
}

} // namespace
} // namespace zesim::test
