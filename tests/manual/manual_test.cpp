// The manual's examples give the findings that it shows, and its links lead somewhere.

#include "mockdriver/base/rule.h"
#include "support/text.h"
#include "tests/cli/shell.h"

#include <fstream>
#include <sstream>

namespace zesim::test {
namespace {

using std::filesystem::path;

std::string textOf(const path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

/// Empty if there is no `opening`.
std::string between(const std::string& text, const std::string& opening, const std::string& closing, size_t from = 0) {
  size_t start = text.find(opening, from);
  if (start == std::string::npos)
    return "";
  start += opening.size();
  return text.substr(start, text.find(closing, start) - start);
}

class RuleExample : public Shell, public testing::WithParamInterface<std::string_view> {};

TEST_P(RuleExample, GivesItsFindingUntilItIsFixed) {
  const std::string rule(GetParam());
  const std::string section = between(textOf(ZESIM_MANUAL_DIR "/rules.md"), "### `" + rule + "`\n", "\n#");
  const std::string command = between(section, "```console\n$ ", "./example\n") + "manual_examples '" + rule;
  const std::string finding = between(section, "./example\n", "```");
  ASSERT_THAT(finding, testing::HasSubstr("[" + rule + "]: "));
  folder.write("machine.yaml", between(section, "```yaml\n", "```"));

  sh(command + " faulty'");
  if (err.find("there is no compiler") != std::string::npos || err.find("libze_sim_kernel.so") != std::string::npos)
    GTEST_SKIP() << err;
  std::istringstream lines(finding);
  for (std::string line; std::getline(lines, line);)
    EXPECT_THAT(err, testing::HasSubstr(line + "\n"));
  EXPECT_EQ(sh(command + " fixed'"), 0);
  EXPECT_THAT(err, testing::EndsWith(": no findings\n"));
}

INSTANTIATE_TEST_SUITE_P(Manual, RuleExample, testing::ValuesIn(base::ruleNames()), [](const auto& test) {
  std::string name(test.param);
  std::erase(name, '-');
  return name;
});

using ManualScenarios = Shell;

TEST_F(ManualScenarios, Pass) {
  const std::string page = textOf(ZESIM_MANUAL_DIR "/scenarios.md"), opening = "```yaml\nversion: 1\n";
  size_t count = 0;
  for (size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at + 1), ++count) {
    folder.write("mine.yaml", between(page, "```yaml\n", "```", at));
    EXPECT_EQ(sh("zesim scenario mine.yaml"), 0) << out << err;
  }
  EXPECT_GE(count, 2U);
}

bool hasHeading(const path& page, const std::string& anchor) {
  std::istringstream lines(textOf(page));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#'))
      continue;
    std::string name = lowerCase(line.substr(line.find(' ') + 1));
    std::ranges::replace(name, ' ', '-');
    std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '_'; });
    if (name == anchor)
      return true;
  }
  return false;
}

TEST(Manual, EveryLinkLeadsToAFileAndAHeading) {
  std::vector<path> pages{ZESIM_MANUAL_DIR "/../README.md"};
  for (const path& page : std::filesystem::directory_iterator(ZESIM_MANUAL_DIR))
    if (page.extension() == ".md")
      pages.push_back(page);
  size_t links = 0;
  for (const path& page : pages) {
    const std::string text = textOf(page);
    for (size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      const std::string link = between(text, "](", ")", at);
      if (link.starts_with("https:") || text[at - 1] == '=' || text[at - 1] == '&') // the others are lambdas
        continue;
      ++links;
      const size_t hash = link.find('#');
      const path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      EXPECT_TRUE(exists(target) && (hash == std::string::npos || hasHeading(target, link.substr(hash + 1))))
          << page.filename() << " links to " << link;
    }
  }
  EXPECT_GT(links, 100U);
}

} // namespace
} // namespace zesim::test
