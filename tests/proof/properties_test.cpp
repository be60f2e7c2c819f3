#include "mockdriver/api/simulation.h"
#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/writer.h"
#include "proof/generate/cases.h"
#include "proof/generate/machines.h"
#include "proof/run/inspection.h"
#include "proof/run/rig.h"
#include "proof/run/runner.h"
#include "proof/steps/scenario_file.h"

#include "support/ze_driver.h"

#include <gtest/gtest.h>

#include <set>

namespace zesim::proof {
namespace {

constexpr uint64_t seed = 1;

TEST(Properties, TheAdapterMatchesTheOracleAndEveryRareSituationIsReached) {
  Coverage coverage{};
  const Subject subject{{.kernels = loadKernelLibrary()}};
  for (uint64_t number = 1; number <= 1500; ++number) {
    const Scenario scenario = generateCase(seed, number);
    for (const Failure& failure : run(scenario, subject, {}, &coverage).failures)
      FAIL() << "case " << number << ", step " << failure.step + 1 << ": " << describe(failure) << "\n"
             << writeScenario(scenario);
  }
  for (size_t point = 0; point < coverage.size(); ++point) {
    if (subject.profile.kernels || static_cast<CoveragePoint>(point) != CoveragePoint::StoredPointerToPeer) {
      EXPECT_GE(coverage[point], 3U) << coveragePointNames[point];
    }
  }
  if (!subject.profile.kernels)
    GTEST_SKIP() << "all but the launches were checked: this build runs no kernels";
}

TEST(Properties, ZesimsAdapterPassesTheCasesOfOtherAdapters) {
  const Subject subject{{.promises = false, .kernels = loadKernelLibrary()}};
  for (uint64_t number = 1; number <= 200; ++number)
    for (const Failure& failure : run(generateCase(seed, number, subject.profile), subject).failures)
      FAIL() << "case " << number << ": " << describe(failure);
}

TEST(Properties, MachinesOfEveryKindAreGenerated) {
  std::set<size_t> sizes;
  std::set<std::string> traits;
  Dice dice{rc::Random(seed)};
  for (int i = 0; i < 1000; ++i) {
    const topology::Topology machine = generateMachine(dice);
    sizes.insert(machine.cards.size());
    for (const topology::Card& card : machine.cards) {
      traits.insert(card.properties.integrated ? "integrated" : "discrete");
      traits.insert(card.properties.tiles > 1 ? "tiles" : "whole");
      traits.insert(card.driver == machine.cards[0].driver ? "same driver" : "other driver");
    }
    for (const topology::LinkFault& lie : machine.faults.links)
      traits.insert(lie.behaviour == topology::LinkFault::Behaviour::Refuses ? "refuses" : "corrupts");
  }
  EXPECT_EQ(sizes.size(), 16U);
  EXPECT_EQ(*sizes.rbegin(), 16U);
  EXPECT_EQ(traits.size(), 8U);
}

TEST(Properties, CasesVaryTheReleaseAndAreWrittenWithIt) {
  std::set<std::string_view> releases;
  for (uint64_t number = 1; number <= 30; ++number) {
    const topology::Topology machine = generateCase(seed, number, {}).machine;
    releases.insert(machine.release.name);
    EXPECT_TRUE(topology::sameMachine(topology::parse(topology::write(machine), "case.yaml"), machine)) << number;
  }
  EXPECT_TRUE(releases.contains("25.18") && releases.contains("26.31") && releases.size() > 2);
}

/// Allocates and frees at random on one small card, beside a sum of its own.
void checkAccounting(Dice& dice) {
  const Driver& ze = simulatorDriver();
  topology::Topology machine = generateMachine(dice, {.mostCards = 4, .lyingLinks = false});
  const uint64_t capacity = dice.between<uint64_t>(1, 1 << 24);
  for (topology::Card& card : machine.cards) {
    card.driver = 0;
    card.properties.memory = card.properties.maxAllocation = capacity;
  }
  report::Options options = api::Simulation::withoutGrace();
  options.hierarchy = report::Hierarchy::Flat;
  api::Simulation simulation(machine, options);

  ze_driver_handle_t driver = nullptr;
  std::vector<ze_device_handle_t> devices(devicesOf(machine, true).size());
  uint32_t one = 1, count = static_cast<uint32_t>(devices.size());
  const ze_context_desc_t contextDescription{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t context = nullptr;
  ASSERT_EQ(ze.zeInit(0), ZE_RESULT_SUCCESS);
  ASSERT_EQ(ze.zeDriverGet(&one, &driver), ZE_RESULT_SUCCESS);
  ASSERT_EQ(ze.zeDeviceGet(driver, &count, devices.data()), ZE_RESULT_SUCCESS);
  ASSERT_EQ(ze.zeContextCreateEx(driver, &contextDescription, count, devices.data(), &context), ZE_RESULT_SUCCESS);

  struct Live {
    void* address;
    size_t device;
    uint64_t size;
  };
  std::vector<Live> live;
  std::vector<uint64_t> inUse(devices.size());
  for (int step = 0; step < 40 || !live.empty(); ++step) {
    const size_t device = dice.below(devices.size());
    if (step < 40 && (live.empty() || dice.percent(55))) {
      const ze_device_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
      const uint64_t room = capacity - inUse[device];
      const uint64_t wanted = dice.percent(30) ? room + dice.below(2U) : dice.below(capacity);
      Live fresh{nullptr, device, std::clamp<uint64_t>(wanted, 1, capacity)};
      ASSERT_EQ(ze.zeMemAllocDevice(context, &description, fresh.size, 0, devices[device], &fresh.address),
                fresh.size <= room ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
      if (fresh.size <= room)
        inUse[device] += live.emplace_back(fresh).size;
    } else if (const size_t chosen = dice.below(live.size()); dice.percent(70)) {
      ASSERT_EQ(ze.zeMemFree(context, live[chosen].address), ZE_RESULT_SUCCESS);
      inUse[live[chosen].device] -= live[chosen].size;
      live.erase(live.begin() + static_cast<std::ptrdiff_t>(chosen));
    } else {
      // Residency on a peer takes none of the peer's memory.
      ze_bool_t reaches = 0;
      ASSERT_EQ(ze.zeDeviceCanAccessPeer(devices[device], devices[live[chosen].device], &reaches), ZE_RESULT_SUCCESS);
      if (reaches) {
        ASSERT_EQ(ze.zeContextMakeMemoryResident(context, devices[device], live[chosen].address, live[chosen].size),
                  ZE_RESULT_SUCCESS);
      }
    }
    for (size_t i = 0; i < devices.size(); ++i)
      ASSERT_EQ(simulation.bytesInUse(devices[i]), inUse[i]) << "device " << i << " after step " << step;
    ASSERT_EQ(simulation.allocations().size(), live.size());
  }
  ASSERT_EQ(ze.zeContextDestroy(context), ZE_RESULT_SUCCESS);
  simulation.checkLeaks();
  EXPECT_TRUE(simulation.findings().empty());
}

TEST(Properties, TheSimulatorAccountsForEveryByteOfDeviceMemory) {
  for (uint64_t number = 1; number <= 200 && !HasFailure(); ++number) {
    SCOPED_TRACE(number);
    Dice dice{rc::Random(number)};
    checkAccounting(dice);
  }
}

} // namespace
} // namespace zesim::proof
