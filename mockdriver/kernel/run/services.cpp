// What generated code asks of its work-group.

#include "mockdriver/kernel/run/group.h"
#include "mockdriver/kernel/run/print.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace zesim::kernel {
namespace {

constexpr uint64_t maxPrintedBytes = 64 * MiB;

} // namespace

void Group::serveCall(GroupState* state, const Batch* batch, uint32_t index, uint32_t mask, uint64_t first) noexcept {
  Group& group = *static_cast<Group*>(state);
  const Site& site = group.code_->sites[index];
  group.batch_ = batch;
  group.site_ = index;
  if (site.linear)
    group.operands[0] = first;
  try {
    if (site.service == Service::WatchedLoad || site.service == Service::WatchedStore)
      return group.watchAccess(index, mask, group.operands); // by far the most frequent, where there are any
    return group.serveSite(index, {group.operands, group.code_->width, mask});
  } catch (Denied& denied) {
    group.stop(std::move(denied.fault), denied.lane);
  } catch (...) {
    group.run_->fail();
  }
  _longjmp(group.afterFault_, 1);
}

void Group::serveSite(uint32_t index, const Lanes& lanes) {
  const Site& site = code_->sites[index];
  switch (site.service) {
  case Service::Load:
  case Service::Store:
    return site.bundled != 0 ? stageBundle(index, lanes) : transferAnySize(index, lanes);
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
  case Service::StrayCall:
    failCall(lanes, static_cast<unsigned>(std::countr_zero(lanes.mask)));
  case Service::ImageRead:
  case Service::ImageRest:
  case Service::ImageWrite:
  case Service::ImageQuery:
    return lanes.forEach([&](unsigned lane) { lanes.at(0, lane) = serveImage(site, lanes, lane); });
  case Service::StrayShuffle:
    return noteStrayShuffle(lanes);
  case Service::Shuffle:
    if (std::ranges::all_of(std::span(&lanes.at(1, 0), lanes.width),
                            [&](uint64_t lane) { return lane >= lanes.width; }))
      noteStrayShuffle(lanes);
    return serveSubGroup(site, lanes);
  case Service::Clock:
    std::fill_n(lanes.values, lanes.width,
                static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()));
    return;
  case Service::GridBarrier:
    return lanes.forEach([&](unsigned lane) { lanes.at(0, lane) = gridBarrier(lanes.at(0, lane), lane); });
  case Service::WatchAtomic:
    return watchAtomic(index, lanes);
  case Service::Order:
    return order(site, lanes);
  case Service::Diverge:
    return noteDivergence(lanes);
  case Service::Use:
    return use(site, lanes);
  case Service::Math:
    return serveMath(site, lanes);
  case Service::Collect:
    return collect(site, lanes);
  default:
    return serveSubGroup(site, lanes);
  }
}

WorkItem Group::workItem(uint64_t group, uint64_t localId, uint32_t sourceLine) const {
  WorkItem item{.sourceLine = code_->sourceLines[sourceLine]};
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    item.localId[dimension] = std::exchange(localId, localId / groupSize[dimension]) % groupSize[dimension];
    item.groupId[dimension] = std::exchange(group, group / groupCount[dimension]) % groupCount[dimension];
    item.globalId[dimension] =
        globalOffset[dimension] + item.groupId[dimension] * groupSize[dimension] + item.localId[dimension];
  }
  return item;
}

Fault Group::located(Fault fault, unsigned lane) const {
  fault.item = workItem(number_, localIdOf(*batch_) + lane, code_->sites[site_].sourceLine);
  return fault;
}

void Group::stop(Fault fault, unsigned lane) {
  const std::lock_guard lock(run_->mutex);
  if (number_ < run_->faultedGroup) {
    run_->faultedGroup = number_;
    fault.endsLaunch = true;
    run_->fault = located(std::move(fault), lane);
  }
}

void Group::note(Fault fault, unsigned lane) {
  const std::lock_guard lock(run_->mutex);
  Run::Noted& first = run_->noted.try_emplace(fault.kind, Run::Noted{Run::noGroup}).first->second;
  if (number_ < first.group)
    first = {number_, located(std::move(fault), lane)};
}

void Group::collect(const Site& site, const Lanes& lanes) {
  Channel& channel = channels[site.operation / nextChannel];
  gather(static_cast<Combiner>(site.operation % nextChannel), site.type, static_cast<Gathering>(lanes.values[0]),
         std::span(channel.values, itemCount()));
  channel.isCombined = 1;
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
  for (unsigned operand = 1; operand < site.operands; operand += 2)
    values.push_back({static_cast<uint8_t>(lanes.at(operand, lane)), lanes.at(operand + 1, lane)});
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

/// In a sub-group that is not whole, the work-items that are there may well not use the result.
void Group::noteStrayShuffle(const Lanes& lanes) {
  if (lanes.mask == lowBits(lanes.width) && lanes.width > 1 && !std::exchange(hasStrayShuffle_, true))
    note({.kind = Fault::Kind::StrayShuffle}, 0);
}

void Group::failCall(const Lanes& lanes, unsigned lane) {
  if (lanes.at(0, lane) >> 48 != functionIdTag)
    throw Denied{{.kind = Fault::Kind::Assertion, .detail = "it calls through a pointer that leads to no function"},
                 lane};
  throw Denied{{.kind = Fault::Kind::Unsupported,
                .detail = "calls through a pointer a function that is recursive, has another type, uses what is not "
                          "simulated, or is in no module linked with the kernel's"},
               lane};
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
