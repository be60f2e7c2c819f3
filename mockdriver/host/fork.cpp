#include "mockdriver/host/fork.h"

#include <pthread.h>

#include <atomic>
#include <mutex>

namespace zesim::host {
namespace {

constexpr size_t stageCount = static_cast<size_t>(ForkStage::Kernels) + 1;

std::atomic<const ForkHandlers*> registered[stageCount];
std::mutex forking;
const ForkHandlers* begun[stageCount]; ///< a stage may be registered in the middle of a fork; guarded by `forking`

void beforeFork() {
  forking.lock();
  for (size_t stage = 0; stage < stageCount; ++stage)
    if ((begun[stage] = registered[stage]))
      begun[stage]->before();
}

void afterFork(bool inChild) {
  for (size_t stage = stageCount; stage-- > 0;)
    if (begun[stage])
      begun[stage]->after(inChild);
  forking.unlock();
}

} // namespace

void onFork(ForkStage stage, const ForkHandlers& handlers) {
  registered[static_cast<size_t>(stage)] = &handlers;
  [[maybe_unused]] static const int once =
      pthread_atfork(beforeFork, [] { afterFork(false); }, [] { afterFork(true); });
}

} // namespace zesim::host
