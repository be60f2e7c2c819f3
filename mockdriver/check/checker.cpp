#include "mockdriver/check/checker.h"

#include "mockdriver/check/in_use.h"
#include "mockdriver/check/kernel_faults.h"
#include "mockdriver/check/waits.h"
#include "mockdriver/check/wording.h"
#include "mockdriver/host/symbols.h"
#include "mockdriver/model/kernels/kernel_fault.h"

#include <fmt/core.h>

namespace zesim::check {

using namespace model;

Checker::Checker(const Machine& machine, report::Sink& sink, void (*endRun)())
    : reporter(machine, sink), machine_(machine), sink_(sink), endRun_(endRun), races_(machine, reporter),
      sources_(reporter) {}

void Checker::releasing(const Release& release) {
  if (release.memory)
    sources_.released(*release.memory);
  reporter.report(explain(release));
}

void Checker::kernelFaulted(const KernelFault& fault) {
  reporter.report(explain(machine_, fault));
}

void Checker::forked() {
  reporter.forked();
  races_.forked();
  rankRaces_.forked();
  hostRaces_.forked();
  sources_.forked();
}

void Checker::submitted(const Command& command) {
  sources_.submitted(command);
  hostRaces_.submitted(command);
}

void Checker::starting(const Command& command) {
  hostRaces_.starting(command);
  sources_.starting(command);
  rankRaces_.starting(command);
}

void Checker::finished(const Command& command) {
  races_.finished(command);
  rankRaces_.finished(command);
  hostRaces_.finished(command);
  sources_.finished(command);
  if (!machine_.options.trace)
    return;
  const Stream& stream = *command.stream;
  const bool computes = stream.device.queueGroups[stream.ordinal].computes;
  // Waits and barriers occupy no engine, so they lie on a track of their stream's.
  sink_.traceSlice({.id = command.id,
                    .device = stream.device.name(),
                    .engine = command.recorded.operation
                                  ? fmt::format("{} {}.{}", computes ? "compute" : "copy", stream.ordinal, stream.index)
                                  : stream.name,
                    .name = std::string(command.recorded.name()),
                    .detail = describe(command),
                    .startNs = command.startNs,
                    .durationNs = command.endNs - command.startNs,
                    .waitedFor = command.waitedFor});
}

void Checker::usageChanged(const Card& card) {
  if (machine_.options.trace)
    sink_.traceMemory(card.name, machine_.scheduler.work.hostTimeNs(), machine_.ledger.ownBytesInUse(card.index));
}

void Checker::deadlocked(std::span<const node::Tenant> others) {
  std::vector<base::Note> notes = describeWaits(machine_);
  for (const node::Tenant& other : others)
    notes.push_back({"cycle", other.describe() + " is stuck in it too"});
  reporter.report({.rule = Rule::Deadlock,
                   .message = others.empty()
                                  ? "a wait can never end: no pending work leads to it, and no other thread can act"
                                  : "a wait can never end: each event that the processes wait for has its signal "
                                    "queued behind another such wait",
                   .notes = std::move(notes)});
  endRun_();
}

void Checker::stillBusy() {
  if (!timeOutExplained_ && sink_.timeIsUp())
    timeOutExplained_ = sink_.explainTimeOut([&] { return describeWaits(machine_); });
}

void Checker::transferFaulted(const Command& command, uintptr_t address, bool isWrite) {
  reporter.report({.rule = Rule::InvalidArgument,
                   .message = fmt::format("a {} {} host memory that the program has protected against that",
                                          command.recorded.name(), isWrite ? "writes" : "reads"),
                   .memory = machine_.memory.near(address),
                   .at = command.recorded.site});
}

void Checker::hostAccessed(uintptr_t address, bool isWrite, const host::Stack& stack) {
  const Allocation* allocation = machine_.memory.near(address);
  Misuse misuse{.rule = Rule::HostAccess,
                .message = fmt::format("the host {} device memory", isWrite ? "writes" : "reads"),
                .memory = allocation,
                .hint = "copy to or from it with a command, or allocate host or shared memory"};
  if (allocation)
    misuse.notes = {{"access", fmt::format("at offset {}", static_cast<int64_t>(address - allocation->range.begin))}};
  reporter.report(misuse, host::locate(stack));
}

} // namespace zesim::check
