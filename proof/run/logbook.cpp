#include "proof/run/logbook.h"

#include <new>

namespace zesim::proof {
namespace {

const FixedFailure& failureIn(const std::byte* storage) {
  return *std::launder(reinterpret_cast<const FixedFailure*>(storage));
}

} // namespace

FixedFailure::FixedFailure(const Failure& failure)
    : invariant(failure.invariant), blame(failure.blame.value()), step(failure.step) {
  symptom.assign(failure.symptom);
  message.assign(failure.message);
}

Failure FixedFailure::restore() const {
  return {{invariant, std::string(symptom.view()), std::string(message.view()), blame}, step};
}

void Logbook::clear() {
  step_ = skipped_ = count_ = 0;
  blame_ = {};
  coverage = {};
}

void Logbook::beginStep(size_t step, const Blame& blame) {
  step_ = step;
  blame_ = blame;
}

void Logbook::add(const Violation& violation) {
  const FixedFailure added(
      {{violation.invariant, violation.symptom, violation.message, violation.blame.value_or(blame_)}, step_});
  for (size_t index = 0; index < count_; ++index)
    if (const FixedFailure& known = failureIn(failures_[index]); known.invariant == added.invariant &&
                                                                 known.symptom.view() == added.symptom.view() &&
                                                                 known.blame == added.blame)
      return;
  if (count_ == capacity)
    throw SetupError("the steps have more than " + std::to_string(capacity) + " distinct faults");
  new (failures_[count_]) FixedFailure(added);
  ++count_;
}

void Logbook::skip(size_t steps, std::string_view why) {
  if (skipped_ == 0)
    whySkipped_.assign(why);
  skipped_ += steps;
}

Verdict Logbook::verdict() const {
  Verdict verdict{.skippedSteps = skipped_, .whySkipped = std::string(skipped_ > 0 ? whySkipped_.view() : "")};
  for (size_t index = 0; index < count_; ++index)
    verdict.failures.push_back(failureIn(failures_[index]).restore());
  return verdict;
}

} // namespace zesim::proof
