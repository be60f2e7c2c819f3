#include "tests/cli/shell.h"

#include <nlohmann/json.hpp>

namespace zesim::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

class Sarif : public Shell {
protected:
  Json log() { return Json::parse(folder.read("out.sarif")).at("runs").at(0); }
  static Json placeOf(const Json& result) { return result.at("locations").at(0).at("physicalLocation"); }
};

TEST_F(Sarif, GivesOneResultForACauseOnSeveralMachines) {
  EXPECT_EQ(sh("zesim run -t single -t laptop --sarif out.sarif -- subject bad-free leak"), 66) << err;
  const Json results = log()["results"];
  ASSERT_EQ(results.size(), 2U) << results;
  EXPECT_EQ(results[0]["ruleId"], "invalid-free");
  EXPECT_EQ(results[0]["level"], "error");
  EXPECT_EQ(results[0]["occurrenceCount"], 2);
  EXPECT_EQ(results[0]["properties"]["topologies"], Json::array({"single", "laptop"}));
  EXPECT_EQ(results[1]["level"], "warning");
  EXPECT_THAT(placeOf(results[0])["artifactLocation"]["uri"].get<std::string>(),
              testing::MatchesRegex("file:///.*/tests/cli/subject.cpp"));
  const int line = placeOf(results[0])["region"]["startLine"];
  EXPECT_THAT(err, HasSubstr("(subject.cpp:" + std::to_string(line) + ")"));
  EXPECT_FALSE(results[0]["relatedLocations"].empty());
}

TEST_F(Sarif, NamesASourceFromTheTopOfItsRepository) {
  // The build is beside the source, so the debug information has a relative path.
  folder.write("a b#.cpp", "#include <level_zero/ze_api.h>\nint main() {\n  zeInit(0);\n\n"
                           "  uint32_t n = 1; ze_driver_handle_t driver; zeDriverGet(&n, &driver);\n"
                           "  zeDeviceGet(driver, nullptr, nullptr);\n}\n");
  sh("mkdir .git build src && mv a\\ b#.cpp src && cd build && " ZESIM_COMPILE " -g ../src/*.cpp " ZESIM_LOADER
     " && zesim run -t single --sarif ../out.sarif -- ./a.out");
  const Json place = placeOf(log()["results"].back());
  EXPECT_EQ(place["artifactLocation"], Json({{"uri", "src/a%20b%23.cpp"}, {"uriBaseId", "SRCROOT"}})) << err;
  EXPECT_EQ(place["region"]["startLine"], 6);
}

TEST_F(Sarif, PutsAFindingWithNoLineOnTheProgram) {
  sh("strip -o bare \"$(type -P subject)\" && zesim run -t single --sarif out.sarif -- ./bare bad-free");
  EXPECT_EQ(placeOf(log()["results"].at(0)),
            Json({{"artifactLocation", {{"uri", "bare"}, {"uriBaseId", "SRCROOT"}}}, {"region", {{"startLine", 1}}}}));
}

TEST_F(Sarif, PrefersTheUsersLineToADependencysInTheSameFolder) {
  folder.write("use.h", "#include <level_zero/ze_api.h>\ninline void use() { zeInit(0); zeMemFree(0, 0); }\n");
  folder.write("main.cpp", "#include <use.h>\nint main() { use(); }\n");
  sh("mkdir -p .git build/deps && mv use.h build/deps && cd build && touch CMakeCache.txt && " ZESIM_COMPILE
     " -g -ffile-prefix-map=${PWD%/*}=. -Ideps ../main.cpp " ZESIM_LOADER
     " && zesim run -t single --sarif ../out.sarif -- ./a.out");
  const Json result = log()["results"].back();
  EXPECT_EQ(placeOf(result)["artifactLocation"]["uri"], "main.cpp") << err;
  EXPECT_EQ(result["relatedLocations"].at(0)["physicalLocation"]["artifactLocation"]["uri"], "build/deps/use.h");
}

TEST_F(Sarif, KeepsTheFindingsOfARunThatTimesOutUsable) {
  EXPECT_EQ(sh("zesim run -t single --timeout 2 --sarif out.sarif -- subject bad-free hang"), 66);
  const Json invocation = log()["invocations"].at(0);
  EXPECT_EQ(invocation["executionSuccessful"], true);
  EXPECT_THAT(invocation["toolExecutionNotifications"].at(0).dump(), HasSubstr("timed out"));
}

TEST_F(Sarif, KeepsTheUsersTextAsText) {
  folder.write("m.yaml", "version: 1\ndevices: [{name: '[a](1) {0}', model: arc-a770}]");
  sh("zesim run -t m.yaml --sarif out.sarif -- subject leak");
  EXPECT_THAT(log()["results"].at(0)["message"]["text"].get<std::string>(), HasSubstr(R"(\[a\](1) {{0}})"));
}

TEST_F(Sarif, SaysWhenARunProvesNothing) {
  EXPECT_EQ(sh("zesim run -t single --sarif out.sarif -- true"), 125);
  const Json invocation = log()["invocations"].at(0);
  EXPECT_EQ(invocation["executionSuccessful"], false);
  EXPECT_THAT(invocation["toolExecutionNotifications"].at(0).dump(), HasSubstr("never loaded the simulator"));
  EXPECT_EQ(log()["results"], Json::array());
}

} // namespace
} // namespace zesim::test
