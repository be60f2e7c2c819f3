#pragma once

#include "proof/oracle/coverage.h"

namespace zesim::proof {

/// What came of running steps.
struct Verdict {
  std::vector<Failure> failures; ///< in order, each fault once
  size_t skippedSteps = 0;
  std::string whySkipped; ///< the first of those
};

/// A string with no pointer in it. One that is too long is cut.
template <size_t capacity>
class FixedText {
public:
  void assign(std::string_view text) { size_ = text.copy(text_.data(), capacity); }
  std::string_view view() const { return {text_.data(), size_}; }

private:
  size_t size_ = 0;
  std::array<char, capacity> text_;
};

/// A Failure as plain data.
struct FixedFailure {
  FixedFailure() = default;
  explicit FixedFailure(const Failure& failure);
  Failure restore() const;

  Invariant invariant{};
  FixedText<64> symptom;
  FixedText<1024> message;
  Blame blame;
  size_t step = 0;
};

/// Where a run writes as it goes. It is plain data, so it can lie in memory that outlives a process that crashes.
class Logbook {
public:
  /// For the next run.
  void clear();

  void beginStep(size_t step, const Blame& blame);
  /// Without a blame of its own, a violation gets that of the step.
  void add(const Violation& violation);
  void skip(size_t steps, std::string_view why);

  Verdict verdict() const;

  Coverage coverage{};

private:
  /// Far more than the distinct faults that the steps of one start can have.
  static constexpr size_t capacity = 256;

  size_t step_ = 0, skipped_ = 0, count_ = 0;
  Blame blame_;
  FixedText<128> whySkipped_;
  /// Left raw, so that only the pages that are used are touched.
  alignas(FixedFailure) std::byte failures_[capacity][sizeof(FixedFailure)];
};

} // namespace zesim::proof
