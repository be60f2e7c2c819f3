#pragma once

#include <rapidcheck/Random.h>

#include <iterator>

namespace zesim::proof {

/// Random choices from a rapidcheck engine. They are the same on every platform, unlike <random>'s distributions.
class Dice {
public:
  explicit Dice(const rc::Random& random) : random_(random) {}

  /// From 0 to `limit` - 1.
  template <class Number>
  Number below(Number limit) {
    return static_cast<Number>(random_.next() % static_cast<uint64_t>(limit));
  }

  /// Both ends included.
  template <class Number>
  Number between(Number low, Number high) {
    return low + below<Number>(high - low + 1);
  }

  bool percent(unsigned chance) { return below(100U) < chance; }

  /// An element of a range that is not empty.
  template <class Range>
  auto pick(const Range& range) {
    return *std::next(std::begin(range), below(std::ssize(range)));
  }

private:
  rc::Random random_;
};

} // namespace zesim::proof
