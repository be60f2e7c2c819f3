// A GoogleTest program for the command's tests: all of its tests pass, and most make one and the same mistake.

#include <gtest/gtest.h>
#include <level_zero/ze_api.h>

#include <thread>

namespace {

ze_context_handle_t context() {
  static const auto made = [] {
    uint32_t count = 1;
    ze_driver_handle_t driver = nullptr;
    ze_context_handle_t handle = nullptr;
    const ze_context_desc_t description{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    zeInit(0);
    zeDriverGet(&count, &driver);
    zeContextCreate(driver, &description, &handle);
    return handle;
  }();
  return made;
}

void freeStackMemory() {
  int local = 0;
  EXPECT_NE(zeMemFree(context(), &local), ZE_RESULT_SUCCESS);
}

void* allocate() {
  const ze_host_mem_alloc_desc_t description{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* memory = nullptr;
  zeMemAllocHost(context(), &description, 64, 0, &memory);
  return memory;
}

/// GoogleTest holds its mutex while it tells of a result.
class Listener : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult&) override { zeMemFree(context(), allocate()); }
};

/// It makes calls after GoogleTest is destroyed.
struct Last {
  ~Last() {
    zeMemFree(context(), allocate());
    zeContextDestroy(context());
  }
};
const Last last __attribute__((init_priority(101)));

TEST(Free_Tests, Directly) {
  freeStackMemory();
}

TEST(Free_Tests, OnAThread) {
  std::thread(freeStackMemory).join();
}

TEST(Memory, Leaks) {
  EXPECT_NE(allocate(), nullptr);
}

TEST(Memory, Innocent) {
  testing::UnitTest::GetInstance()->listeners().Append(new Listener);
  SUCCEED();
}

class Sized : public testing::TestWithParam<int> {};

TEST_P(Sized, Frees) {
  if (GetParam() == 2)
    freeStackMemory();
}
INSTANTIATE_TEST_SUITE_P(All, Sized, testing::Values(1, 2));

} // namespace
