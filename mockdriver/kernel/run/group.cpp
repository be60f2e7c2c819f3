// A work-group's batches and memory, and its turns on a thread.

#include "mockdriver/kernel/run/group.h"

#include <algorithm>
#include <cstring>

namespace zesim::kernel {
namespace {

constexpr unsigned pollsBeforeWaiting = 16;
constexpr uint64_t storageAlignment = 64;

} // namespace

void Group::join(Run& run, const Executable& executable) {
  run_ = &run;
  code_ = &executable.code;
  pass_ = executable.pass;
  const Launch& launch = run.launch;
  dimensions = 1;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    groupCount[dimension] = launch.groupCount[dimension];
    groupSize[dimension] = launch.groupSize[dimension];
    globalOffset[dimension] = launch.globalOffset[dimension];
    if (groupCount[dimension] * groupSize[dimension] > 1)
      dimensions = dimension + 1;
  }
  arguments = launch.arguments.data();
  variables = run.executable.data.variables.data();
  serve = serveCall;
  checks_.enable(launch.checks);
  siteWindows_.assign(code_->sites.size(), {});
  wholeWindows_.assign(code_->sites.size(), {});
  windows = siteWindows_.data();
  for (std::vector<Window>& known : globals_)
    known.clear();
  arrangeBatches();
  arrangeMemory();
  hasDiverged_ = hasStrayShuffle_ = hasLeftImage_ = false;
  images_.clear();
  if ((watch_ = run.watch.get()) != nullptr)
    joinWatch();
}

void Group::arrangeBatches() {
  const bool oneRow = run_->executable.variant.wrapsRows;
  const uint64_t length = oneRow ? itemCount() : groupSize[0];
  batches_.clear();
  for (uint64_t z = 0; z < (oneRow ? 1 : groupSize[2]); ++z) {
    for (uint64_t y = 0; y < (oneRow ? 1 : groupSize[1]); ++y) {
      for (uint64_t x = 0; x < length; x += code_->width) {
        const auto lanes = static_cast<unsigned>(std::min<uint64_t>(code_->width, length - x));
        batches_.push_back({{x, y, z}, batches_.size(), static_cast<uint32_t>(lowBits(lanes))});
      }
    }
  }
  batches = batches_.data();
  batchesEnd = batches + batches_.size();
}

void Group::arrangeMemory() {
  const uint64_t liveBatches = code_->suspends ? batches_.size() : 1;
  uint64_t used = code_->frameBytes * liveBatches;
  const auto place = [&](std::vector<Window>& objects, Region region, uint64_t size) {
    const uint64_t address = objectAddress(region, objects.size());
    used = alignUp(used, storageAlignment);
    objects.push_back({address, address + size, used - address});
    used += size;
  };
  const KernelData& data = run_->executable.data;
  locals_.clear();
  paddings_.clear();
  for (const KernelData::Local& local : data.locals)
    place(locals_, Region::Local, local.size);
  for (const Parameter& parameter : data.info->parameters) {
    if (parameter.kind == Parameter::Kind::Local) {
      uint64_t size = 0;
      std::memcpy(&size, arguments + parameter.offset, sizeof size);
      place(locals_, Region::Local, size);
    }
  }
  privates_.clear();
  for (const PrivateVariable& variable : code_->privates)
    place(privates_, Region::Private, variable.stride * code_->width * liveBatches);

  const uint64_t operandsOffset = alignUp(used, storageAlignment);
  uint64_t most = 1, stagedBytes = 0, channelCount = 0;
  for (const Site& site : code_->sites) {
    most = std::max<uint64_t>(most, site.operands + 1);
    if (site.service == Service::Collect)
      channelCount = std::max<uint64_t>(channelCount, site.operation / nextChannel + 1);
    stagedBytes = site.bundled != 0 ? site.staged + site.span : stagedBytes;
  }
  const uint64_t channelsOffset = operandsOffset + most * code_->width * sizeof *operands;
  const uint64_t stagingOffset = channelsOffset + channelCount * sizeof(Channel);
  bytesInUse_ = used = stagingOffset + stagedBytes;

  if (used + storageAlignment > storageBytes_) {
    storage_ = std::make_unique<std::byte[]>(used + storageAlignment);
    storageBytes_ = used + storageAlignment;
  }
  const uint64_t start = alignUp(reinterpret_cast<uintptr_t>(storage_.get()), storageAlignment);
  frames = reinterpret_cast<std::byte*>(start);
  operands = reinterpret_cast<uint64_t*>(start + operandsOffset);
  channels = reinterpret_cast<Channel*>(start + channelsOffset);
  staging = reinterpret_cast<std::byte*>(start + stagingOffset);
  localWindows = locals_.data();
  privateWindows = privates_.data();
  for (std::vector<Window>* objects : {&locals_, &privates_})
    for (Window& window : *objects)
      window.offset += start;
}

void Group::start(uint64_t number) {
  if (base::Pulse* pulse = run_->launch.pulse)
    pulse->advanced();
  number_ = number;
  const uint64_t row = number < groupCount[0] ? 0 : number / groupCount[0];
  groupId[0] = number - row * groupCount[0];
  groupId[2] = row < groupCount[1] ? 0 : row / groupCount[1];
  groupId[1] = row - groupId[2] * groupCount[1];
  skip_ = Finished;
  if (code_->suspends)
    for (Batch& batch : batches_)
      batch.state = 0;
  if (watch_ != nullptr)
    startWatch();
}

Group::Progress Group::advance() {
  if (_setjmp(afterFault_) != 0)
    return Progress::Ended;
  return runPasses();
}

[[gnu::noinline]] Group::Progress Group::runPasses() {
  for (unsigned polls = 0; polls < pollsBeforeWaiting;) {
    const uint32_t flags = pass_(this, skip_);
    if ((flags & (AtBarrier | Yielded)) == 0)
      return Progress::Ended;
    // A barrier opens when no batch is still on its way there. Those that have returned do not hold it up.
    const bool yielded = (flags & Yielded) != 0;
    if (!yielded) {
      if ((flags & unevenBatches) != 0) [[unlikely]]
        noteMissedBarrier();
      if (watch_ != nullptr)
        races_->order.openBarrier();
    }
    skip_ = yielded ? Finished | AtBarrier : Finished;
    polls += yielded ? 1 : 0;
  }
  if (base::Pulse* pulse = run_->launch.pulse)
    pulse->polled();
  return Progress::Waiting;
}

void Group::leave() {
  // The lock would be a noticeable part of a small launch.
  const auto lock = run_->threads > 1 ? std::unique_lock(run_->mutex) : std::unique_lock<std::mutex>();
  run_->checks.take(checks_);
  if (watch_ != nullptr) {
    races_->leave();
    definedness_.clear();
  }
}

} // namespace zesim::kernel
