#pragma once

#include <string>
#include <vector>

/// What `zesim fuzz` writes about adapters.
namespace zesim::cli {

struct ShrunkFault {
  std::string invariant, message;
  std::string path, scenario; ///< of the file, and its text
  bool waived = false;
  std::string reason; ///< the waiver's
};

struct SearchRecord {
  std::string adapter; ///< empty without --runtime
  std::string summary;
  double seconds = 0;
  std::vector<ShrunkFault> faults;
};

std::string faultsJson(const std::vector<SearchRecord>& searches);
/// A suite for each adapter, with a case for the search and one for each fault. A waived one counts as skipped.
std::string faultsJunit(const std::vector<SearchRecord>& searches);

} // namespace zesim::cli
