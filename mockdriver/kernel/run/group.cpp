#include "mockdriver/kernel/run/group.h"

#include "mockdriver/kernel/run/print.h"
#include "support/text.h"

#include <fmt/core.h>

#include <chrono>
#include <cstring>
#include <utility>

namespace zesim::kernel {
namespace {

constexpr unsigned pollsBeforeWaiting = 16;
constexpr uint64_t maxPrintedBytes = 64 * MiB;
constexpr uint64_t storageAlignment = 64;

} // namespace

void Group::join(Run& run) {
  run_ = &run;
  code_ = &run.executable.code;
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
  siteWindows_.assign(code_->sites.size(), {});
  wholeWindows_.assign(code_->sites.size(), {});
  windows = siteWindows_.data();
  for (std::vector<Window>& known : globals_)
    known.clear();
  arrangeBatches();
  arrangeMemory();
}

void Group::arrangeBatches() {
  const bool oneRow = run_->executable.variant.wrapsRows;
  const uint64_t length = oneRow ? groupSize[0] * groupSize[1] * groupSize[2] : groupSize[0];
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
  uint64_t used = code_->frameBytes * batches_.size();
  const auto place = [&](std::vector<Window>& objects, Region region, uint64_t size) {
    const uint64_t address = objectAddress(region, objects.size());
    used = alignUp(used, storageAlignment);
    objects.push_back({address, address + size, used - address});
    used += size;
  };
  const KernelData& data = run_->executable.data;
  locals_.clear();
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
  for (const uint64_t size : code_->privateSizes)
    place(privates_, Region::Private, size * code_->width * (code_->suspends ? batches_.size() : 1));

  if (used + storageAlignment > storageBytes_) {
    storage_ = std::make_unique<std::byte[]>(used + storageAlignment);
    storageBytes_ = used + storageAlignment;
  }
  const uint64_t start = alignUp(reinterpret_cast<uintptr_t>(storage_.get()), storageAlignment);
  frames = reinterpret_cast<std::byte*>(start);
  for (std::vector<Window>* objects : {&locals_, &privates_})
    for (Window& window : *objects)
      window.offset += start;
}

void Group::start(uint64_t number) {
  number_ = number;
  const uint64_t row = number < groupCount[0] ? 0 : number / groupCount[0];
  groupId[0] = number - row * groupCount[0];
  groupId[2] = row < groupCount[1] ? 0 : row / groupCount[1];
  groupId[1] = row - groupId[2] * groupCount[1];
  skip_ = Finished;
  if (code_->suspends)
    for (Batch& batch : batches_)
      batch.state = 0;
}

Group::Progress Group::advance() {
  for (unsigned polls = 0; polls < pollsBeforeWaiting;) {
    const uint32_t flags = run_->executable.pass(this, skip_);
    if ((flags & Faulted) != 0 || (flags & (AtBarrier | Yielded)) == 0)
      return Progress::Ended;
    // A barrier opens when no batch is still on its way there. Those that have returned do not hold it up.
    const bool yielded = (flags & Yielded) != 0;
    skip_ = yielded ? Finished | AtBarrier : Finished;
    polls += yielded ? 1 : 0;
  }
  return Progress::Waiting;
}

void Group::leave() {
  if (run_->launch.footprint == nullptr)
    return;
  const std::lock_guard lock(run_->mutex);
  for (size_t access = 0; access < touched_.size(); ++access)
    run_->touched[access].take(touched_[access]);
}

uint32_t Group::serveCall(GroupState* state, const Batch* batch, uint32_t site, uint32_t mask,
                          uint64_t* values) noexcept {
  Group& group = *static_cast<Group*>(state);
  try {
    group.serveSite(site, {values, group.code_->width, mask});
    return 1;
  } catch (Denied& denied) {
    group.report(std::move(denied.fault), *batch, denied.lane, group.code_->sites[site]);
  } catch (...) { // nothing can unwind through generated code
    const std::lock_guard lock(group.run_->mutex);
    group.run_->failure = std::current_exception();
    group.run_->faultedGroup = 0;
  }
  return 0;
}

void Group::serveSite(uint32_t index, const Lanes& lanes) {
  const Site& site = code_->sites[index];
  switch (site.service) {
  case Service::Load:
  case Service::Store:
    return transferAnySize(index, lanes);
  case Service::Atomic:
    return atomic(index, lanes);
  case Service::Copy:
    return lanes.forEach([&](unsigned lane) { copy(lanes.at(0, lane), lanes.at(1, lane), lanes.at(2, lane), lane); });
  case Service::StridedCopy:
    return lanes.forEach([&](unsigned lane) {
      for (uint64_t element = 0; element < lanes.at(3, lane); ++element)
        copy(lanes.at(0, lane) + element * lanes.at(4, lane), lanes.at(1, lane) + element * lanes.at(5, lane),
             lanes.at(2, lane), lane);
    });
  case Service::Fill:
    return lanes.forEach([&](unsigned lane) { fill(lanes.at(0, lane), lanes.at(1, lane), lanes.at(2, lane), lane); });
  case Service::Print:
    return lanes.forEach([&](unsigned lane) { print(site, lanes, lane); });
  case Service::Assert:
    failAssertion(lanes, static_cast<unsigned>(std::countr_zero(lanes.mask)));
  case Service::Clock:
    std::fill_n(lanes.values, lanes.width,
                static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()));
    return;
  case Service::GridBarrier:
    return lanes.forEach([&](unsigned lane) { lanes.at(0, lane) = gridBarrier(lanes.at(0, lane), lane); });
  case Service::Math:
    return serveMath(site, lanes);
  case Service::Contribute:
  case Service::Collect:
    return collect(site, lanes);
  default:
    return serveSubGroup(site, lanes);
  }
}

void Group::report(Fault fault, const Batch& batch, unsigned lane, const Site& site) {
  const uint64_t x = batch.localId[0] + lane; // beyond the row if batches wrap
  const uint64_t y = batch.localId[1] + x / groupSize[0];
  fault.localId = {x % groupSize[0], y % groupSize[1], batch.localId[2] + y / groupSize[1]};
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    fault.groupId[dimension] = groupId[dimension];
    fault.globalId[dimension] =
        globalOffset[dimension] + groupId[dimension] * groupSize[dimension] + fault.localId[dimension];
  }
  fault.sourceLine = code_->sourceLines[site.sourceLine];
  const std::lock_guard lock(run_->mutex);
  if (number_ < run_->faultedGroup) {
    run_->faultedGroup = number_;
    run_->fault = std::move(fault);
  }
}

/// A barrier lies between contributing and collecting, and another before the next contribution.
void Group::collect(const Site& site, const Lanes& lanes) {
  const uint64_t items = groupSize[0] * groupSize[1] * groupSize[2];
  contributions_.resize(items);
  const auto of = [&](uint64_t item) -> uint64_t& { return contributions_[std::min(item, items - 1)]; };
  if (site.service == Service::Contribute) {
    gathered_ = false;
    return lanes.forEach([&](unsigned lane) { of(lanes.at(1, lane)) = lanes.at(0, lane); });
  }
  lanes.forEach([&](unsigned lane) {
    if (!std::exchange(gathered_, true))
      gather(static_cast<Combiner>(site.operation), site.type, static_cast<Gathering>(lanes.at(1, lane)),
             contributions_);
    lanes.at(0, lane) = of(lanes.at(0, lane));
  });
}

uint64_t Group::gridBarrier(uint64_t ticket, unsigned lane) {
  if (run_->groups > maxConcurrentGroups) {
    const std::string detail =
        fmt::format("it waits for all {} work-groups, but only {} can run at once", run_->groups, maxConcurrentGroups);
    throw Denied{{.kind = Fault::Kind::Assertion, .detail = detail}, lane};
  }
  if (ticket == 0)
    return (run_->gridArrivals++ / run_->groups + 1) * run_->groups;
  return run_->gridArrivals >= ticket ? 0 : ticket;
}

void Group::print(const Site& site, const Lanes& lanes, unsigned lane) {
  std::vector<PrintedValue> values;
  for (unsigned operand = 1; operand < site.operands; operand += 2) {
    const auto bits = static_cast<uint8_t>(lanes.at(operand, lane));
    const bool isFloat = (lanes.at(operand, lane) & printedFloat) != 0;
    values.push_back({isFloat ? floatType(bits) : integerType(bits), lanes.at(operand + 1, lane)});
  }
  const auto read = [&](uint64_t address) { return readString(address, lane); };
  const std::string text = formatPrintf(read(lanes.at(0, lane)), values, read);
  // As on a GPU, what does not fit the buffer is dropped, and printf says so.
  const bool fits = (run_->printedBytes += text.size()) <= maxPrintedBytes;
  lanes.at(0, lane) = fits ? 0 : UINT64_MAX;
  if (fits) {
    const std::lock_guard lock(run_->mutex);
    run_->printed[number_] += text;
  }
}

void Group::failAssertion(const Lanes& lanes, unsigned lane) {
  const auto text = [&](unsigned operand) {
    return lanes.at(operand, lane) == 0 ? "" : readString(lanes.at(operand, lane), lane);
  };
  Fault fault{.kind = Fault::Kind::Assertion, .detail = "it trapped"};
  if (lanes.at(0, lane) != 0)
    fault.detail = fmt::format("{}:{}: {}: Assertion `{}` failed.", text(1), lanes.at(2, lane), text(3), text(0));
  throw Denied{std::move(fault), lane};
}

} // namespace zesim::kernel
