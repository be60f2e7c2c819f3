#pragma once

#include "tests/scratch_folder.h"

#include <gmock/gmock.h>

#include <sys/wait.h>

namespace zesim::test {

/// Runs shell lines as a user would, in an empty folder, with `zesim` and `subject` on the PATH.
class Shell : public testing::Test {
protected:
  Shell() { std::filesystem::create_directory(folder.path() + "/tmp"); }

  /// Whatever happened, the command must have left nothing behind.
  void TearDown() override { EXPECT_TRUE(std::filesystem::is_empty(folder.path() + "/tmp")); }

  /// Returns the exit status, and fills `out` and `err`.
  int sh(const std::string& line) {
    folder.write("line.sh", "PATH='" ZESIM_TEST_PATH "':$PATH; export TMPDIR=$PWD/tmp\n" + line);
    const int status = std::system(("cd '" + folder.path() + "' && bash line.sh >out 2>err </dev/null").c_str());
    out = folder.read("out");
    err = folder.read("err");
    return WEXITSTATUS(status);
  }

  ScratchFolder folder;
  std::string out, err;
};

} // namespace zesim::test
