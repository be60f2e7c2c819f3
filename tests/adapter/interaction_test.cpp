// The exact driver calls behind peer queries and residency, on a mock of three devices.

#include "tests/adapter/rig.h"

#include <gmock/gmock.h>

namespace zesim::adapter::test {
namespace {

using testing::_;
using testing::InSequence;
using testing::Return;

constexpr ze_result_t ok = ZE_RESULT_SUCCESS;
constexpr ze_result_t exhausted = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
constexpr ze_result_t lost = ZE_RESULT_ERROR_DEVICE_LOST;
constexpr size_t large = 8 * MiB;
constexpr size_t slab = 64 * KiB;

struct Reply {
  ze_result_t result = ok;
  uint32_t value = 0;
};
constexpr Reply yes{ok, 1};
constexpr Reply no{ok, 0};

/// Devices are given by index, and blocks by the order of their allocation.
struct MockDriver {
  MOCK_METHOD(Reply, canAccessPeer, (int accessor, int owner));
  MOCK_METHOD(Reply, p2pFlags, (int accessor, int owner));
  MOCK_METHOD(ze_result_t, makeResident, (int device, int block, size_t size));
  MOCK_METHOD(ze_result_t, evict, (int device, int block, size_t size));
  MOCK_METHOD(ze_result_t, synchronize, (int device));
  std::vector<int> owners;      ///< by block
  std::vector<int> heldByOwner; ///< blocks; these calls do not go to makeResident
  std::vector<int> freed;
};
MockDriver* mock = nullptr;

template <class Handle>
Handle handleFor(uintptr_t index) {
  return reinterpret_cast<Handle>((index + 1) << 32);
}

int indexOf(const void* handle) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(handle) >> 32) - 1;
}

template <class Handle>
ze_result_t list(uint32_t total, uint32_t* count, Handle* handles) {
  *count = total;
  for (uint32_t index = 0; handles && index < total; ++index)
    handles[index] = handleFor<Handle>(index);
  return ok;
}

Driver mockedTable() {
  const auto succeed = [](auto... /*unused*/) { return ok; };
  Driver ze;
  ze.zeInit = succeed;
  ze.zeContextDestroy = succeed;
  ze.zeCommandListDestroy = succeed;
  ze.zeDriverGetExtensionProperties = succeed;
  ze.zeCommandListAppendMemoryCopy = succeed;
  ze.zeDriverGet = [](auto count, auto drivers) { return list(1, count, drivers); };
  ze.zeDeviceGet = [](auto, auto count, auto devices) { return list(3, count, devices); };
  ze.zeDeviceGetProperties = [](auto, auto properties) { return properties->maxMemAllocSize = GiB, ok; };
  ze.zeDeviceGetCommandQueueGroupProperties = [](auto, auto count, auto groups) {
    if (groups)
      groups->flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    return *count = 1, ok;
  };
  ze.zeContextCreateEx = [](auto, auto, auto, auto, auto out) { return *out = handleFor<ze_context_handle_t>(0), ok; };
  ze.zeCommandListCreateImmediate = [](auto, auto device, auto, auto out) {
    return *out = reinterpret_cast<ze_command_list_handle_t>(device), ok;
  };
  ze.zeMemAllocDevice = [](auto, auto, auto, auto, auto device, auto out) {
    *out = handleFor<void*>(mock->owners.size());
    return mock->owners.push_back(indexOf(device)), ok;
  };
  ze.zeMemFree = [](auto, auto block) { return mock->freed.push_back(indexOf(block)), ok; };
  ze.zeCommandListHostSynchronize = [](auto commands, auto) { return mock->synchronize(indexOf(commands)); };
  ze.zeDeviceCanAccessPeer = [](auto first, auto second, auto answer) {
    const Reply reply = mock->canAccessPeer(indexOf(first), indexOf(second));
    return *answer = static_cast<ze_bool_t>(reply.value), reply.result;
  };
  ze.zeDeviceGetP2PProperties = [](auto first, auto second, auto answer) {
    const Reply reply = mock->p2pFlags(indexOf(first), indexOf(second));
    return answer->flags = reply.value, reply.result;
  };
  ze.zeContextMakeMemoryResident = [](auto, auto device, auto block, auto size) {
    if (mock->owners.at(static_cast<size_t>(indexOf(block))) == indexOf(device))
      return mock->heldByOwner.push_back(indexOf(block)), ok;
    return mock->makeResident(indexOf(device), indexOf(block), size);
  };
  ze.zeContextEvictMemory = [](auto, auto device, auto block, auto size) {
    return mock->evict(indexOf(device), indexOf(block), size);
  };
  return ze;
}

/// Any call that a test does not expect fails it.
class Mocked : public testing::Test {
protected:
  explicit Mocked(ResidencyMode mode = ResidencyMode::Default)
      : adapter(mockedTable(), {.residency = mode, .warn = [this](std::string_view) { ++warnings; }}) {
    mock = &ze;
  }

  Platform& platform() { return *adapter.platforms().front(); }
  Device* device(size_t index) { return platform().devices()[index].get(); }
  Link link(size_t accessor, size_t owner) { return {Accessor(device(accessor)), Owner(device(owner))}; }
  void enable(size_t accessor, size_t owner) { platform().residency().enable(link(accessor, owner)); }
  void disable(size_t accessor, size_t owner) { platform().residency().disable(link(accessor, owner)); }
  Ref<Context> context(std::initializer_list<size_t> members) {
    std::vector<Device*> devices;
    for (const size_t member : members)
      devices.push_back(device(member));
    return make<Context>(devices);
  }
  void* allocate(const Ref<Context>& in, size_t owner, size_t size) {
    return in->memory().allocate({.device = device(owner), .size = size});
  }
  void expectAskedOnce(int accessor, int owner, bool linked) {
    EXPECT_CALL(ze, canAccessPeer(accessor, owner)).WillOnce(Return(linked ? yes : no));
    if (linked)
      EXPECT_CALL(ze, p2pFlags(accessor, owner)).WillOnce(Return(yes));
  }

  testing::StrictMock<MockDriver> ze;
  int warnings = 0;
  Adapter adapter;
};

using PeerQueries = Mocked;
using DefaultResidency = Mocked;
struct RestrictedResidency : Mocked {
  RestrictedResidency() : Mocked(ResidencyMode::Restricted) {}
};

TEST_F(PeerQueries, AskEachDirectionOnceWithTheAccessorFirst) {
  expectAskedOnce(1, 0, true);
  expectAskedOnce(0, 1, false);
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(platform().peers().canAccess(link(1, 0)));
    EXPECT_FALSE(platform().peers().hasAtomics(link(1, 0)));
    EXPECT_FALSE(platform().peers().canAccess(link(0, 1)));
    EXPECT_TRUE(platform().peers().hasAtomics(link(2, 2)));
  }
}

TEST_F(PeerQueries, RepeatOnlyTheCallThatFailed) {
  const InSequence order;
  EXPECT_CALL(ze, canAccessPeer(0, 1)).WillOnce(Return(Reply{lost})).WillOnce(Return(yes));
  EXPECT_CALL(ze, p2pFlags(0, 1)).WillOnce(Return(Reply{lost})).WillOnce(Return(Reply{ok, 3}));
  EXPECT_THROW(platform().peers().canAccess(link(0, 1)), Error);
  EXPECT_THROW(platform().peers().canAccess(link(0, 1)), Error);
  EXPECT_TRUE(platform().peers().hasAtomics(link(0, 1)));
}

TEST_F(PeerQueries, NeedAYesFromBothFunctions) {
  EXPECT_CALL(ze, canAccessPeer(0, 1)).WillOnce(Return(yes));
  EXPECT_CALL(ze, p2pFlags(0, 1)).WillOnce(Return(Reply{ok, ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS}));
  EXPECT_FALSE(platform().peers().canAccess(link(0, 1)));
  EXPECT_FALSE(platform().peers().hasAtomics(link(0, 1)));
}

TEST_F(DefaultResidency, AOneDeviceContextAsksNothing) {
  allocate(context({1}), 1, large);
  EXPECT_THAT(ze.freed, testing::ElementsAre(0));
  EXPECT_THAT(ze.heldByOwner, testing::ElementsAre(0));
}

TEST_F(DefaultResidency, GoesOnlyToPeersThatReachTheOwner) {
  expectAskedOnce(1, 0, true);
  expectAskedOnce(2, 0, false);
  EXPECT_CALL(ze, makeResident(1, 0, large));
  EXPECT_CALL(ze, makeResident(1, 1, slab));
  EXPECT_CALL(ze, makeResident(1, 2, large));
  const auto first = context({0, 1, 2});
  allocate(first, 0, large);
  allocate(first, 0, 100);
  allocate(first, 0, 100);
  allocate(context({1, 0}), 0, large);
}

TEST_F(DefaultResidency, EnableAndDisableCallNothing) {
  EXPECT_NO_THROW(enable(0, 1));
  EXPECT_NO_THROW(enable(0, 1));
  EXPECT_NO_THROW(disable(2, 1));
}

TEST_F(DefaultResidency, CondemnsALinkThatRefusesAMinimalAllocationToo) {
  expectAskedOnce(1, 0, true);
  EXPECT_CALL(ze, makeResident(1, 0, large)).WillOnce(Return(exhausted));
  EXPECT_CALL(ze, makeResident(1, 1, 64)).WillOnce(Return(exhausted));
  const auto both = context({0, 1});
  allocate(both, 0, large);
  allocate(both, 0, large);
  EXPECT_THAT(ze.freed, testing::ElementsAre(1));
  EXPECT_FALSE(platform().peers().canAccess(link(1, 0)));
  EXPECT_EQ(warnings, 1);
}

TEST_F(DefaultResidency, ReportsRealExhaustionAndKeepsTheLink) {
  expectAskedOnce(1, 0, true);
  EXPECT_CALL(ze, makeResident(1, 0, large)).WillOnce(Return(exhausted));
  EXPECT_CALL(ze, makeResident(1, 1, 64));
  const auto both = context({0, 1});
  EXPECT_EQ(errorOf([&] { allocate(both, 0, large); }).driverResult(), exhausted);
  EXPECT_THAT(ze.freed, testing::ElementsAre(1, 0));
  EXPECT_TRUE(platform().peers().canAccess(link(1, 0)));
  EXPECT_EQ(warnings, 0);
}

TEST_F(RestrictedResidency, CoversExistingPooledAndFutureMemoryInEveryContext) {
  const auto first = context({0, 1});
  const auto second = context({0, 1, 2});
  const auto without = context({0, 2});
  allocate(first, 0, large);
  second->memory().free(allocate(second, 0, 100));
  allocate(without, 0, large);
  allocate(first, 1, large);

  const InSequence order;
  expectAskedOnce(1, 0, true);
  EXPECT_CALL(ze, makeResident(1, 0, large));
  EXPECT_CALL(ze, makeResident(1, 1, slab));
  EXPECT_CALL(ze, makeResident(1, 4, large));
  EXPECT_CALL(ze, evict(1, 0, large));
  EXPECT_CALL(ze, evict(1, 1, slab));
  EXPECT_CALL(ze, evict(1, 4, large));
  enable(1, 0);
  allocate(second, 0, large);
  disable(1, 0);
  allocate(second, 0, large);
}

TEST_F(RestrictedResidency, EnforcesTheStateMachine) {
  expectAskedOnce(1, 0, true);
  expectAskedOnce(0, 1, false);
  EXPECT_CALL(ze, canAccessPeer(2, 0)).WillOnce(Return(Reply{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE}));
  EXPECT_EQ(errorOf([&] { disable(1, 0); }).status(), Status::InvalidOperation);
  enable(1, 0);
  for (const auto& refused : {link(1, 0), link(0, 1), link(1, 1), link(2, 0), link(2, 0)})
    EXPECT_EQ(errorOf([&] { platform().residency().enable(refused); }).status(), Status::InvalidOperation);
  disable(1, 0);
  EXPECT_EQ(errorOf([&] { disable(1, 0); }).status(), Status::InvalidOperation);
}

TEST_F(RestrictedResidency, DisableWaitsForTheAccessorsQueuesBeforeItEvicts) {
  const auto both = context({0, 1});
  char host = 0;
  const void* memory = allocate(both, 0, large);
  const InSequence order;
  expectAskedOnce(1, 0, true);
  EXPECT_CALL(ze, makeResident(1, 0, large));
  EXPECT_CALL(ze, synchronize(1));
  EXPECT_CALL(ze, evict(1, 0, large));
  enable(1, 0);
  Queue queue(*both, *device(1));
  copy(queue, Place(&host), Place(memory), {1});
  disable(1, 0);
}

TEST_F(RestrictedResidency, RollsBackWhenTheDriverFailsPartWay) {
  const auto both = context({0, 1});
  allocate(both, 0, large);
  allocate(both, 0, large);
  const InSequence order;
  expectAskedOnce(1, 0, true);
  EXPECT_CALL(ze, makeResident(1, 0, _));
  EXPECT_CALL(ze, makeResident(1, 1, _)).WillOnce(Return(exhausted));
  EXPECT_CALL(ze, evict(1, 0, _));
  EXPECT_EQ(errorOf([&] { enable(1, 0); }).driverResult(), exhausted);

  EXPECT_CALL(ze, makeResident(1, _, _)).Times(2);
  enable(1, 0);
  EXPECT_CALL(ze, evict(1, 0, _));
  EXPECT_CALL(ze, evict(1, 1, _)).WillOnce(Return(lost));
  EXPECT_CALL(ze, makeResident(1, 0, _));
  EXPECT_EQ(errorOf([&] { disable(1, 0); }).driverResult(), lost);

  EXPECT_CALL(ze, evict(1, _, _)).Times(2);
  disable(1, 0);
}

} // namespace
} // namespace zesim::adapter::test
