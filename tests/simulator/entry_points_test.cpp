#include "mockdriver/api/simulation.h"
#include "ze_present.h"

#include <gtest/gtest.h>
#include <level_zero/ze_ddi.h>

#include <array>
#include <fstream>
#include <set>
#include <sstream>

namespace zesim {
namespace {

/// The names in the manual's last table, whose rows are "| `prefix` | Ending, Ending |".
std::set<std::string> documentedEntryPoints() {
  std::ifstream manual(ZESIM_CONFORMANCE_PAGE);
  std::string line;
  while (std::getline(manual, line) && line != "## Simulated entry points") {
  }
  std::set<std::string> names;
  while (std::getline(manual, line)) {
    if (!line.starts_with("| `"))
      continue;
    std::erase_if(line, [](char c) { return c == '|' || c == '`' || c == ','; });
    std::istringstream words(line);
    std::string prefix;
    words >> prefix;
    for (std::string ending; words >> ending;)
      names.insert(prefix + ending);
  }
  return names;
}

TEST(EntryPoints, TheManualListsExactlyThoseThatAreSimulated) {
  std::set<std::string> documented = documentedEntryPoints();
  for (size_t i = 0; i < functionCount; ++i) {
    const std::string name(functionName(static_cast<Function>(i)));
    EXPECT_EQ(documented.erase(name) != 0, api::findEntryPoint(name) != nullptr) << name << " in docs/conformance.md";
  }
  documented.erase("zeInitDrivers"); // the oldest supported headers lack it
  EXPECT_EQ(documented, std::set<std::string>{});
}

TEST(EntryPoints, TheCounterBasedEventSlotIsFilledOnlyForLoadersThatHaveIt) {
  const auto slotFor = [](uint32_t minor) {
    std::array<void*, 32> table{};
    EXPECT_EQ(zeGetEventProcAddrTable(static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, minor)),
                                      reinterpret_cast<ze_event_dditable_t*>(table.data())),
              ZE_RESULT_SUCCESS);
    return table[11];
  };
  EXPECT_EQ(slotFor(14), nullptr);
  EXPECT_NE(slotFor(15), nullptr);
}

TEST(EntryPoints, AnUnsupportedFunctionThatReturnsAHandleGivesNull) {
#ifdef ZESIM_HAS_zeDriverGetDefaultContext
  setenv("ZESIM_TOPOLOGY", "single", 1);
  ze_driver_dditable_t table{};
  ASSERT_EQ(zeGetDriverProcAddrTable(ZE_API_VERSION_CURRENT, &table), ZE_RESULT_SUCCESS);
  EXPECT_EQ(table.pfnGetDefaultContext(nullptr), nullptr);
#else
  GTEST_SKIP() << "these Level Zero headers have no such function";
#endif
}

} // namespace
} // namespace zesim
