#include "cli/formats/faults.h"

#include "cli/formats/json.h"
#include "cli/formats/junit.h"

#include <nlohmann/json.hpp>

namespace zesim::cli {

std::string faultsJson(const std::vector<SearchRecord>& searches) {
  Json faults = Json::array();
  for (const SearchRecord& search : searches)
    for (const ShrunkFault& fault : search.faults)
      faults.push_back({{"invariant", fault.invariant},
                        {"message", search.adapter.empty() ? fault.message : search.adapter + ": " + fault.message},
                        {"scenario", fault.path},
                        {"waived", fault.waived}});
  return dump({{"version", 1}, {"faults", faults}}, 2) + "\n";
}

std::string faultsJunit(const std::vector<SearchRecord>& searches) {
  std::vector<JunitSuite> suites;
  for (const SearchRecord& search : searches) {
    JunitSuite& suite = suites.emplace_back(JunitSuite{search.adapter.empty() ? "fuzz" : "fuzz " + search.adapter});
    suite.cases.push_back({.name = search.summary, .seconds = search.seconds});
    for (const ShrunkFault& fault : search.faults)
      suite.cases.push_back(
          {fault.invariant + ": " + fault.path, fault.waived ? JunitCase::Outcome::Skipped : JunitCase::Outcome::Failed,
           fault.waived ? "waived: " + fault.reason : "failed[" + fault.invariant + "]: " + fault.message,
           fault.scenario});
  }
  return junitXml(suites);
}

} // namespace zesim::cli
