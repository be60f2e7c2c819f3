// What programs do to their own threads.

#include "tests/kernel/kernel_gpu.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace zesim::test {
namespace {

/// The guard is too wide for a large frame to jump over it.
void runOnStack(size_t size, std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, size), 0);
  ASSERT_EQ(pthread_attr_setguardsize(&attributes, 1 << 20), 0);
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(GuestThreads, ASmallStackIsEnoughToCompileAndToBeToldOfAMistake) {
  KernelGpu gpu("laptop");
  const Bytes module = assemble(increment());
  const std::span<uint32_t> counter = gpu.zeros(1);
  char* memory = gpu.deviceMemory(0);
  runOnStack(32 << 10, [&] {
    gpu.run(gpu.kernel(gpu.build(module)), line(3, 8), {counter});
    EXPECT_OK(zeMemFree(gpu.context, memory));
    EXPECT_RESULT(zeMemFree(gpu.context, memory), INVALID_ARGUMENT);
  });
  EXPECT_EQ(counter[0], 24);
  EXPECT_EQ(gpu.rules(), "invalid-free");
  EXPECT_TRUE(contains(gpu.text(), "zeMemFree at zesim::test::Entry"));
}

TEST(GuestThreads, CancellationWaitsUntilTheCallHasReturned) {
  Gpu gpu("single");
  ze_event_handle_t event = gpu.event();
  std::atomic<ze_result_t> result = ZE_RESULT_ERROR_UNKNOWN;
  std::atomic<bool> survived = false;
  std::thread waiter([&] {
    pthread_cancel(pthread_self());
    result = zeEventHostSynchronize(event, 5'000'000);
    pthread_testcancel();
    survived = true;
  });
  waiter.join();
  EXPECT_RESULT(result.load(), NOT_READY);
  EXPECT_FALSE(survived);
  EXPECT_OK(zeEventHostSignal(event));
}

sem_t posted;

TEST(GuestThreads, ASemaphoreIsStuckOnlyIfNoSignalHandlerCouldPostIt) {
  const auto waitBesideSemaphore = [](bool withHandler) {
    Gpu gpu("single");
    ze_event_handle_t event = gpu.event();
    sem_init(&posted, 0, 0);
    std::signal(SIGALRM, withHandler ? +[](int) { sem_post(&posted); } : SIG_DFL);
    const std::jthread signaller([&] {
      while (sem_wait(&posted) != 0) {
      }
      EXPECT_OK(zeEventHostSignal(event));
    });
    ualarm(withHandler ? 400'000 : 0, 0);
    zeEventHostSynchronize(event, forever);
    sem_post(&posted);
    return gpu.rules();
  };
  EXPECT_EQ(waitBesideSemaphore(true), "");
  EXPECT_EQ(waitBesideSemaphore(false), "deadlock");
}

} // namespace
} // namespace zesim::test
