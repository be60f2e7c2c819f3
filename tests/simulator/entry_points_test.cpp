#include "mockdriver/api/simulation.h"
#include "mockdriver/api/table_ends.h"
#include "mockdriver/topology/reader.h"
#include "ze_present.h"

#include <gtest/gtest.h>
#include <level_zero/ze_ddi.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <sstream>

extern "C" ze_result_t zerGetGlobalProcAddrTable(ze_api_version_t version, void* table);

namespace zesim {
namespace {

/// The names in the manual's last tables, whose rows are "| `prefix` | Ending, Ending |".
std::set<std::string> documentedEntryPoints() {
  std::ifstream manual(ZESIM_CONFORMANCE_PAGE);
  std::string line;
  while (std::getline(manual, line) && line != "## Simulated entry points") {
  }
  std::set<std::string> names;
  while (std::getline(manual, line) && (ZESIM_SPECIFICATION_1_17 || line != "### With the headers of release 1.32")) {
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
#ifndef ZESIM_HAS_zeInitDrivers
  documented.erase("zeInitDrivers");
#endif
  for (size_t i = 0; i < functionCount; ++i) {
    const std::string name(functionName(static_cast<Function>(i)));
    EXPECT_EQ(documented.erase(name) != 0, api::findEntryPoint(name) != nullptr) << name << " in docs/conformance.md";
  }
  EXPECT_EQ(documented, std::set<std::string>{});
}

/// How many slots a getter fills for a loader of API version 1.minor.
template <class Table>
ptrdiff_t slotsFilled(ze_result_t (*getter)(ze_api_version_t, Table*), uint32_t minor) {
  std::array<void*, 128> table{};
  EXPECT_EQ(getter(static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, minor)), reinterpret_cast<Table*>(table.data())),
            ZE_RESULT_SUCCESS);
  return std::ranges::count_if(table, [](void* slot) { return slot != nullptr; });
}

TEST(EntryPoints, AnOlderLoaderGetsNoMoreSlotsThanItHas) {
  EXPECT_EQ(slotsFilled(zeGetCommandListProcAddrTable, 2), 26);
  EXPECT_EQ(slotsFilled(zeGetCommandListProcAddrTable, 3), 28);
  EXPECT_EQ(slotsFilled(zeGetCommandListProcAddrTable, 8), 29);
  EXPECT_EQ(slotsFilled(zeGetDeviceProcAddrTable, 0), 14);
  EXPECT_EQ(slotsFilled(zeGetFenceProcAddrTable, 0), 5); // it never grew
}

TEST(EntryPoints, TheEndsOfOlderTablesAreFunctionsInTheHeaders) {
  for (const api::TableEnd& end : api::tableEnds) {
    const std::optional<Function> function = parseFunction(end.lastFunction);
    const bool isSpelledRight = function && functionName(*function) == end.lastFunction;
    EXPECT_TRUE(isSpelledRight || end.minor > ZE_MINOR_VERSION(ZE_API_VERSION_CURRENT)) << end.lastFunction;
  }
}

TEST(EntryPoints, ANewerLoaderGetsItsSlotsWhateverTheHeaders) {
  EXPECT_EQ(slotsFilled(zeGetEventProcAddrTable, 14), 11);
  EXPECT_EQ(slotsFilled(zeGetEventProcAddrTable, 15), 16);
  EXPECT_EQ(slotsFilled(zeGetEventProcAddrTable, 17), 17);
  EXPECT_EQ(slotsFilled(zeGetCommandListProcAddrTable, 17), 52);
}

TEST(EntryPoints, AFunctionThatTheHeadersLackWarnsAndGivesItsOwnKindOfFailure) {
  const std::unique_ptr<api::Simulation> simulation(
      zesimNewSimulation(topology::load("single"), api::Simulation::withoutGrace()));
  std::array<uintptr_t (*)(), 4> table{};
  ASSERT_EQ(zerGetGlobalProcAddrTable(static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, 14)), table.data()),
            ZE_RESULT_SUCCESS);
  EXPECT_EQ(table[0](), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT_EQ(table[1](), UINT32_MAX); // an identifier
  EXPECT_EQ(table[3](), 0);          // a handle
  ASSERT_EQ(simulation->findings().size(), 3);
  EXPECT_EQ(simulation->findings()[2].message, "zerGetDefaultContext is not simulated");
}

} // namespace
} // namespace zesim
