// `--runtime` as a maintainer uses it, on the DPC++ that the build has.

#include "tests/cli/shell.h"

#include <nlohmann/json.hpp>

namespace zesim::test {
namespace {

using Json = nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string runtime = " --runtime '" ZESIM_ONEAPI_DIR "'";
const std::string faulty = runtime + " --runtime-adapter '" FAULTY_ADAPTER "'";
const std::string oneWay = "version: 1\ndevices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]\n"
                           "links: [{accessor: a, owner: b, atomics: true}]\n";

class Runtime : public Shell {
protected:
  Json faults() { return Json::parse(folder.read("r.json")).at("faults"); }

  /// Those of the report that are not waived, as "invariant: message".
  std::vector<std::string> failing() {
    std::vector<std::string> lines;
    for (const Json& fault : faults())
      if (!fault.at("waived").get<bool>())
        lines.push_back(fault.at("invariant").get<std::string>() + ": " + fault.at("message").get<std::string>());
    return lines;
  }
};

TEST_F(Runtime, EachFaultOfV2IsReportedWithAScenarioThatReplays) {
  const std::string options = runtime + " --runtime-adapter V2";
  ASSERT_EQ(sh("zesim fuzz --cases 1000 --seed 1 --out 'a b' --report r.json --junit j.xml" + options), 66)
      << out << err;
  EXPECT_EQ(Json::parse(folder.read("r.json")).at("version"), 1);
  for (const char* fault :
       {"answer: .*atomics 2, not 1", "finding: .*peer-unreachable.* memory", "finding: .*peer-unreachable.* event",
        "result: .*UNSUPPORTED_FEATURE", "leak: .*stays allocated"})
    EXPECT_THAT(failing(), testing::Contains(ContainsRegex(fault)));
  EXPECT_THAT(folder.read("j.xml"), HasSubstr("<failure message=\"failed[answer]"));
  for (const Json& fault : faults()) {
    const std::string file = " '" + fault.at("scenario").get<std::string>() + "'";
    EXPECT_EQ(sh("zesim scenario" + options + file), 66) << file;
    EXPECT_THAT(out, HasSubstr("failed[" + fault.at("invariant").get<std::string>() + "]"));
    EXPECT_EQ(sh("zesim scenario" + file), 0) << out;
  }
}

TEST_F(Runtime, ANewFaultOfAWaivedInvariantStillFails) {
  ASSERT_EQ(sh("FAULT=transposed zesim fuzz --cases 200 --waive known --report r.json" + faulty), 66) << out << err;
  EXPECT_THAT(out, ContainsRegex("waived\\[answer\\]: .* atomics 2, not 1"));
  EXPECT_THAT(out, ContainsRegex("failed\\[answer\\]: .* access 0, not 1\n  shrunk to 2 cards and 1 step"));
  EXPECT_THAT(failing(), testing::Each(testing::StartsWith("answer: ")));
}

TEST_F(Runtime, ACrashAndAHangAreFaultsAndTheSearchGoesOn) {
  ASSERT_EQ(sh("FAULT=crash-and-hang zesim fuzz --cases 100 --waive known --report r.json" + faulty), 66) << out << err;
  EXPECT_THAT(out, HasSubstr("100 cases run"));
  EXPECT_THAT(failing(),
              testing::UnorderedElementsAre(ContainsRegex("crash: .*Aborted"), ContainsRegex("crash: .*hangs")));
  EXPECT_EQ(sh("FAULT=exit-at-start zesim fuzz --cases 20" + faulty), 66);
  EXPECT_THAT(out, HasSubstr("failed[crash]: the process exited with status 0"));
}

TEST_F(Runtime, AWaivedFaultHidesNoLaterOneAndAnIdleWaiverIsListed) {
  folder.write("s.yaml", oneWay + "steps:\n- {do: context, name: c, devices: [a, b]}\n"
                                  "- {do: allocate, name: x, device: a, size: 1 KiB}\n"
                                  "- {do: fill, to: x, device: b}\n- {do: free, name: x}\n"
                                  "- {do: query, accessor: a, owner: b}\n");
  folder.write("w.yaml",
               "version: 1\nwaivers:\n- {symptoms: {finding: peer-unreachable}, steps: fill, reason: no staging}\n"
               "- {symptoms: {crash: hang}, steps: free, reason: long gone}\n");
  EXPECT_EQ(sh("zesim scenario s.yaml --waive w.yaml" + runtime), 66);
  EXPECT_THAT(out, ContainsRegex("Checking v1 .*Checking v2 "));
  EXPECT_THAT(out, HasSubstr("s.yaml:7: waived[finding]: peer-unreachable"));
  EXPECT_THAT(out, HasSubstr("s.yaml:9: failed[answer]"));
  EXPECT_THAT(out, HasSubstr("w.yaml:4: this waiver matched nothing: long gone"));
  EXPECT_THAT(out, Not(HasSubstr("w.yaml:3: this waiver")));
  EXPECT_EQ(sh("zesim scenario s.yaml --waive w.yaml --waive known" + runtime), 0);
  EXPECT_THAT(out, HasSubstr("passed, 5 steps (1 skipped"));
}

TEST_F(Runtime, RestrictedModeIsCheckedWhereTheAdapterHasIt) {
  folder.write("s.yaml",
               oneWay + "steps: [{do: start, mode: restricted}, {do: disable, accessor: a, owner: b, expect: {}}]");
  EXPECT_EQ(sh("zesim scenario s.yaml --junit j.xml --runtime-adapter v2" + runtime), 0);
  EXPECT_THAT(out, HasSubstr("s.yaml: skipped: the adapter has no restricted mode"));
  EXPECT_THAT(folder.read("j.xml"), HasSubstr("<skipped"));
  EXPECT_EQ(sh("zesim scenario s.yaml --runtime-adapter '" OWN_ADAPTER "'" + runtime), 66);
  EXPECT_THAT(out, HasSubstr("the result is INVALID_OPERATION, not SUCCESS"));
}

TEST_F(Runtime, ZesimsOwnLibraryKeepsItsPromisesUnderTheLoader) {
  EXPECT_EQ(sh("zesim fuzz --cases 500 --report r.json --runtime-adapter '" OWN_ADAPTER "'" + runtime), 0)
      << out << err;
  EXPECT_THAT(out, ContainsRegex("rollback +[1-9]"));
  EXPECT_TRUE(faults().empty());
  EXPECT_EQ(sh("zesim scenario '" SCENARIOS "'/*.yaml --runtime-adapter '" OWN_ADAPTER "'" + runtime), 0) << out;
}

TEST_F(Runtime, SmokeRunsOnTheInstalledDriver) {
  const std::string smoke = "zesim smoke --size 64KiB --cases 10 --runtime-adapter v2" + runtime;
  const std::string installed = "eval \"$(zesim env -t igpu-dgpu)\"; ";
  EXPECT_EQ(sh(installed + smoke), 66);
  EXPECT_THAT(out, ContainsRegex("gpu0 -> gpu1 +no link[^\n]*FAILED\n"));
  EXPECT_THAT(out, ContainsRegex("gpu1 -> gpu1 +same card +[0-9.]+ GB/s +[0-9.]+ GB/s +ok\n"));
  EXPECT_EQ(sh(installed + smoke + " --waive known"), 0) << out;
  EXPECT_THAT(out, ContainsRegex("gpu0 -> gpu1 +no link[^\n]*waived\n"));
  EXPECT_EQ(sh("ZE_ENABLE_ALT_DRIVERS=$PWD/none.so " + smoke), 77);
}

TEST_F(Runtime, BadInputIsRefusedWithItsCause) {
  const std::string library = ZESIM_ONEAPI_DIR "/lib/";
  ASSERT_EQ(sh("mkdir -p empty static/lib broken/lib; echo '!<arch>' >static/lib/libur_loader.a; echo text "
               ">broken/lib/libur_loader.so.0"),
            0);
  const std::pair<std::string, std::string> mistakes[] = {
      {" --runtime empty",
       "there is no " + std::filesystem::canonical(folder.path()).string() + "/empty/lib/libur_loader.so.0"},
      {" --runtime static", "libur_loader.a is a static loader"},
      {" --runtime broken", "libur_loader.so.0: file too short"},
      {" --runtime-adapter v1", "--runtime-adapter needs --runtime"},
      {runtime + " --runtime-adapter v3", "'v3' is neither v1, v2 nor a file"},
      {runtime + " --runtime-adapter '" + library + "libumf.so'", "is no Unified Runtime adapter"},
      {runtime + " --runtime-adapter '" + library + "libur_loader.so.0'", "is no Unified Runtime adapter"},
      {runtime + " --runtime-adapter '" + library + "libur_adapter_opencl.so.0'", "is no Level Zero adapter"},
      {runtime + " --waive absent.yaml", "absent.yaml"},
      {runtime + " -- true", "does not go with a program"},
  };
  folder.write("r.json", "kept");
  for (const auto& [options, cause] : mistakes) {
    EXPECT_EQ(sh("zesim fuzz --cases 1 --report r.json" + options), 125) << options;
    EXPECT_THAT(err, HasSubstr(cause));
  }
  EXPECT_EQ(folder.read("r.json"), "kept");
}

} // namespace
} // namespace zesim::test
