#include "cli/formats/junit.h"

#include "cli/formats/json.h"
#include "support/quoting.h"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

namespace zesim::cli {
namespace {

using Outcome = JunitCase::Outcome;

/// XML 1.0 has no way to write control characters, U+FFFE or U+FFFF.
std::string xmlText(std::string_view bytes) {
  std::string text = printable(validUtf8(bytes));
  for (const std::string_view forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"})
    for (size_t at = text.find(forbidden); at != std::string::npos; at = text.find(forbidden, at))
      text.replace(at, forbidden.size(), "\xef\xbf\xbd");
  return text;
}

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = xmlText(value).c_str();
}

void addCase(pugi::xml_node suite, const std::string& suiteName, const JunitCase& test) {
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "name", test.name);
  set(node, "classname", suiteName);
  set(node, "time", fmt::format("{:.3f}", test.seconds));
  if (test.outcome == Outcome::Passed && test.detail.empty())
    return;
  constexpr const char* elements[] = {"system-err", "failure", "error", "skipped"};
  pugi::xml_node result = node.append_child(elements[static_cast<size_t>(test.outcome)]);
  if (test.outcome != Outcome::Passed)
    set(result, "message", test.message);
  result.text() = xmlText(test.detail).c_str();
}

} // namespace

std::string junitXml(const std::vector<JunitSuite>& suites) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  for (const JunitSuite& suite : suites) {
    pugi::xml_node node = root.append_child("testsuite");
    set(node, "name", suite.name);
    set(node, "tests", std::to_string(suite.cases.size()));
    for (const auto& [name, outcome] :
         {std::pair{"failures", Outcome::Failed}, {"errors", Outcome::Error}, {"skipped", Outcome::Skipped}})
      set(node, name, std::to_string(std::ranges::count(suite.cases, outcome, &JunitCase::outcome)));
    for (const JunitCase& test : suite.cases)
      addCase(node, suite.name, test);
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

} // namespace zesim::cli
