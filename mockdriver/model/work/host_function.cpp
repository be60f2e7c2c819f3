#include "mockdriver/model/work/host_function.h"

#include <utility>

namespace zesim::model {
namespace {

/// Virtual time for a thread of the driver to wake. What the function itself takes is the simulating host's affair.
constexpr uint64_t wakingNs = 10000;

class HostFunction final : public Operation {
public:
  HostFunction(Scheduler& scheduler, void (*function)(void*), void* data)
      : scheduler_(scheduler), function_(function), data_(data) {
    name = "host function";
    isLong = isHostFunction = true;
    endsByItself = false;
  }

  void run(Command& command) const override {
    // It may write any host memory, and may tell the program's threads that the earlier work is done.
    command.mayHaveWrittenHostMemory = true;
    scheduler_.work.hostLearned(command.clock);
    scheduler_.core.lock.without([&]() noexcept {
      const bool outer = std::exchange(inHostFunction, true);
      function_(data_);
      inHostFunction = outer;
    });
  }

  uint64_t durationNs(const Command&) const override { return wakingNs; }

private:
  Scheduler& scheduler_;
  void (*const function_)(void*);
  void* const data_;
};

} // namespace

std::shared_ptr<Operation> makeHostFunction(Scheduler& scheduler, void (*function)(void*), void* data) {
  return std::make_shared<HostFunction>(scheduler, function, data);
}

} // namespace zesim::model
