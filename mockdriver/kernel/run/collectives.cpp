#include "mockdriver/kernel/run/combining.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace zesim::kernel {
namespace {

/// A double holds the exact sum or product of two narrower floats closely enough that rounding again is harmless.
double combineFloats(Combiner combiner, double left, double right) {
  switch (combiner) {
  case Combiner::Add:
    return left + right;
  case Combiner::Multiply:
    return left * right;
  case Combiner::Min:
    return std::fmin(left, right);
  default:
    return std::fmax(left, right);
  }
}

void reduce(const Site& site, const Lanes& lanes) {
  const auto combiner = static_cast<Combiner>(site.operation);
  for (uint32_t rest = lanes.mask; rest != 0;) {
    const auto leader = static_cast<unsigned>(std::countr_zero(rest));
    const auto size = static_cast<unsigned>(site.operands > 1 ? std::clamp<uint64_t>(lanes.at(1, leader), 1, 32) : 32);
    const auto members = static_cast<uint32_t>(rest & lowBits(size) << (leader - leader % size));
    uint64_t total = lanes.at(0, leader);
    Lanes{lanes.values, lanes.width, members & (members - 1)}.forEach(
        [&](unsigned lane) { total = combine(combiner, site.type, total, lanes.at(0, lane)); });
    Lanes{lanes.values, lanes.width, members}.forEach([&](unsigned lane) { lanes.at(0, lane) = total; });
    rest &= ~members;
  }
}

/// Replaces each value that `forEach` visits with the running total. That starts with the first value itself, since
/// 0.0 + -0.0 is not -0.0.
void scan(Combiner combiner, ScalarType type, bool inclusive, const auto& forEach) {
  withCombination(combiner, type, [&](const auto& combined) {
    uint64_t total = identityOf(combiner, type);
    bool started = false;
    forEach([&](uint64_t& value) {
      const uint64_t before = std::exchange(total, started ? combined(total, value) : value);
      started = true;
      value = inclusive ? total : before;
    });
  });
}

} // namespace

uint64_t identityOf(Combiner combiner, ScalarType type) {
  const uint64_t ones = lowBits(type.bits);
  switch (combiner) {
  case Combiner::Multiply:
    return type.isFloat() ? fromDouble(1, type.bits) : 1;
  case Combiner::Min:
    return type.isFloat() ? fromDouble(HUGE_VAL, type.bits) : ones >> 1;
  case Combiner::Max:
    return type.isFloat() ? fromDouble(-HUGE_VAL, type.bits) : ones ^ ones >> 1;
  case Combiner::UnsignedMin:
  case Combiner::And:
    return ones;
  default:
    return 0;
  }
}

uint64_t combine(Combiner combiner, ScalarType type, uint64_t left, uint64_t right) {
  if (type.isFloat())
    return fromDouble(combineFloats(combiner, toDouble(left, type.bits), toDouble(right, type.bits)), type.bits);
  switch (combiner) {
  case Combiner::Add:
    return (left + right) & lowBits(type.bits);
  case Combiner::Multiply:
    return left * right & lowBits(type.bits);
  case Combiner::Min:
    return signExtend(left, type.bits) < signExtend(right, type.bits) ? left : right;
  case Combiner::Max:
    return signExtend(left, type.bits) > signExtend(right, type.bits) ? left : right;
  case Combiner::UnsignedMin:
    return std::min(left, right);
  case Combiner::UnsignedMax:
    return std::max(left, right);
  case Combiner::And:
    return left & right;
  case Combiner::Or:
    return left | right;
  default:
    return left ^ right;
  }
}

void serveSubGroup(const Site& site, const Lanes& lanes) {
  if (site.service == Service::Reduce)
    return reduce(site, lanes);
  if (site.service == Service::Shuffle) {
    lanes.forEach([&](unsigned lane) { lanes.at(1, lane) = lanes.values[lanes.at(1, lane) & (lanes.width - 1)]; });
    std::copy_n(&lanes.at(1, 0), lanes.width, lanes.values);
    return;
  }
  scan(static_cast<Combiner>(site.operation), site.type, site.service == Service::InclusiveScan,
       [&](const auto& visit) { lanes.forEach([&](unsigned lane) { visit(lanes.values[lane]); }); });
}

void gather(Combiner combiner, ScalarType type, Gathering gathering, std::span<uint64_t> values) {
  if (gathering == Gathering::Broadcast)
    return;
  scan(combiner, type, gathering != Gathering::ExclusiveScan,
       [&](const auto& visit) { std::ranges::for_each(values, visit); });
  if (gathering == Gathering::Reduce)
    std::ranges::fill(values, uint64_t{values.back()});
}

} // namespace zesim::kernel
