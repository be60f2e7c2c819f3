#include "adapter/core/event.h"

#include "adapter/core/error.h"

namespace zesim::adapter {

Event::Event(Context& context, Device& device, EventKind kind)
    : Object(context.dispatch()), context_(context), keptContext_(context), device_(&device), kind_(kind),
      native_{context.events().take(kind)} {}

Event::Event(Context& context, Native<ze_event_handle_t> native)
    : Object(context.dispatch()), context_(context), keptContext_(context), native_(native) {}

// A queue holds every event that its pending commands signal or wait for, so none is in use here.
Event::~Event() {
  if (device_)
    (keptStore_ ? *keptStore_ : context_.events()).giveBack(kind_, native_.handle);
  else if (native_.owned)
    ZESIM_CALL_OR_WARN(context_.adapter(), zeEventDestroy, native_.handle);
}

void Event::letContextGo() {
  keptStore_ = context_.sharedEvents();
  keptContext_ = {};
}

void Event::wait() {
  if (!waitFor(UINT64_MAX))
    fail(ZE_RESULT_NOT_READY, "zeEventHostSynchronize");
}

bool Event::waitFor(uint64_t nanoseconds) {
  return knownComplete() ||
         completedIf(context_.ze().zeEventHostSynchronize(native_.handle, nanoseconds), "zeEventHostSynchronize");
}

bool Event::isComplete() {
  return knownComplete() || completedIf(context_.ze().zeEventQueryStatus(native_.handle), "zeEventQueryStatus");
}

bool Event::completedIf(ze_result_t result, const char* function) {
  if (result == ZE_RESULT_NOT_READY)
    return false;
  check(result, function);
  markComplete();
  return true;
}

void Event::requireTimed() const {
  require(kind_ == EventKind::Timed, Status::ProfilingInfoNotAvailable, "the event's queue does not profile");
}

uint64_t Event::submitNs() const {
  requireTimed();
  return device_->nanoseconds(origin_.submitTicks);
}

uint64_t Event::startNs() {
  requireTimed();
  return device_->nanoseconds(startTicks());
}

uint64_t Event::endNs() {
  requireTimed();
  return device_->nanoseconds(firstAfter(startTicks(), timestamps().kernelEnd));
}

uint64_t Event::startTicks() {
  return firstAfter(origin_.submitTicks, (origin_.firstStep ? *origin_.firstStep : *this).timestamps().kernelStart);
}

ze_kernel_timestamp_data_t Event::timestamps() {
  wait();
  ze_kernel_timestamp_result_t result{};
  ZESIM_CALL(context_.ze(), zeEventQueryKernelTimestamp, native_.handle, &result);
  return result.global;
}

/// An event's timestamps have fewer bits than the device's clock, so each counts from an earlier moment.
uint64_t Event::firstAfter(uint64_t earlierTicks, uint64_t truncatedTicks) const {
  const uint32_t bits = device_->properties().kernelTimestampValidBits;
  const uint64_t mask = bits == 0 || bits >= 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
  const uint64_t elapsed = (truncatedTicks - earlierTicks) & mask;
  // The clocks are not read alike: a stamp just before that moment is not one a whole period later.
  const bool justBefore = elapsed > mask - mask / 1024;
  return earlierTicks + (justBefore ? 0 : elapsed);
}

} // namespace zesim::adapter
