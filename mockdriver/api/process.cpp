// The machine of a real process: its start from the environment, and its duties at a fork, a fault and exit.

#include "mockdriver/api/instance.h"
#include "mockdriver/check/leaks.h"
#include "mockdriver/host/faults.h"
#include "mockdriver/host/fork.h"
#include "mockdriver/host/large_stack.h"
#include "mockdriver/host/old_loader.h"
#include "mockdriver/host/running_test.h"
#include "mockdriver/host/threads.h"
#include "mockdriver/model/work/transfer.h"
#include "mockdriver/topology/reader.h"

#include <cxxabi.h>
#include <unistd.h>

#include <cstdio>

namespace zesim::api {
namespace {

/// The status that `zesim run` gives for a finding.
constexpr int findingStatus = 66;

/// Never destroyed: calls arrive after static destructors.
std::atomic<Instance*> process = nullptr;

[[noreturn]] void endRun() {
  // Another thread may be blocked while it holds the stream.
  if (ftrylockfile(stdout) == 0)
    std::fflush(stdout);
  _exit(findingStatus);
}

/// The signal handler and the fork handlers take and release the lock in ways that the analysis cannot follow.
#define UNCHECKED_LOCKING ZESIM_THREAD_SAFETY(no_thread_safety_analysis)

void reportHostAccess(uintptr_t address, bool isWrite) UNCHECKED_LOCKING {
  Instance& instance = *process;
  const model::Command* transfer = model::runningTransfer;
  if (!transfer && !instance.machine.memory.addresses.isDeviceAddress(address))
    return;
  const host::CancellationPutOff putOff;
  const host::Stack stack = host::interruptedStack();
  // This thread has the lock if the program passed device memory for a call to read or write.
  std::unique_lock lock(instance.lock, std::defer_lock);
  if (!instance.lock.isHeld())
    lock.lock();
  check::Checker& checker = *instance.checker;
  host::onLargeStack([&] {
    if (transfer)
      checker.transferFaulted(*transfer, address, isWrite);
    else
      checker.hostAccessed(address, isWrite, stack);
  });
}

void afterFork(bool inChild) UNCHECKED_LOCKING {
  if (inChild)
    process.load()->forked();
  process.load()->lock.unlock();
}

void installHandlers() {
  static constexpr host::ForkHandlers forkHandlers{[] { process.load()->lock.lock(); }, afterFork};
  host::onFork(host::ForkStage::Machine, forkHandlers);
  host::observeFaults(reportHostAccess);
  base::onFailure([](std::string_view text) { process.load()->sink->failed(text); });
}

Instance* start() {
  try {
    const report::Options options = report::optionsFromEnvironment();
    topology::Topology topology = topology::load(options.topology);
    process = new Instance(std::move(topology), options, report::makeProcessSink(options), endRun);
    installHandlers();
    host::watchTests();
  } catch (const std::exception& error) {
    report::reportStartFailure(error.what());
  }
  return process;
}

/// A runtime may be loaded long after the driver. Its first calls name no handle, so they come this way.
void checkLoader(Instance& instance) {
  static std::atomic<bool> told = false;
  if (const std::string why = told ? "" : host::whyLoaderIsTooOld(); !why.empty() && !told.exchange(true))
    instance.sink->failed(why);
}

void checkLeaks(void*) {
  Instance& instance = *process;
  // A signal handler may call exit inside a call, with the lock held and the program far from finished.
  if (host::Call::current())
    return;
  const host::CancellationPutOff putOff;
  host::onLargeStack([&] {
    const base::Locked locked(instance.lock);
    check::reportLeaks(instance.machine, instance.checker->reporter);
  });
}

/// Libraries are finalised in no order that this one could rely on. An exit handler that is registered meanwhile runs
/// after the last of them.
__attribute__((destructor)) void scheduleLeakCheck() {
  if (process)
    abi::__cxa_atexit(checkLeaks, nullptr, nullptr);
}

} // namespace

Instance* defaultInstance() {
  if (threadInstance)
    return threadInstance;
  static Instance* const started = start();
  if (started)
    checkLoader(*started);
  return started;
}

} // namespace zesim::api
