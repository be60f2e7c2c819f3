// GoogleMock matchers over zesim.h. Needs C++14.
//
// Where the simulator has no answer (on hardware, or for an unknown name or device) they fail the test, even under Not.
#ifndef ZESIM_MATCHERS_H
#define ZESIM_MATCHERS_H

#include <gmock/gmock.h>
#include <zesim/zesim.h>

#include <string>

namespace zesim {
namespace detail {

inline int64_t answered(int64_t answer, const std::string& subject) {
  if (answer < 0)
    ADD_FAILURE() << (zesimIsSimulated() ? "zesim does not know " + subject : "the program is not running on zesim");
  return answer;
}

/// `expected` is a number or a matcher of one.
template <class Expected>
bool matchesCount(const Expected& expected, int64_t count, const char* unit, testing::MatchResultListener* listener) {
  *listener << "which has " << count << " " << unit << " ";
  return testing::ExplainMatchResult(expected, count, listener);
}

} // namespace detail

// NOLINTBEGIN(bugprone-forwarding-reference-overload): in GoogleMock's macros

/// EXPECT_THAT(pointer, IsResidentOn(device))
MATCHER_P(IsResidentOn, device, "") {
  return detail::answered(zesimIsResident(arg, device), "the device") == 1;
}

/// EXPECT_THAT(device, HasBytesInUse(0))
MATCHER_P(HasBytesInUse, bytes,
          "has bytes in use: a number that " + testing::DescribeMatcher<int64_t>(bytes, negation)) {
  return detail::matchesCount(bytes, detail::answered(zesimBytesInUse(arg), "the device"), "bytes in use",
                              result_listener);
}

/// EXPECT_THAT("zeDeviceCanAccessPeer", WasCalled(Le(2)))
MATCHER_P(WasCalled, times, "was called a number of times that " + testing::DescribeMatcher<int64_t>(times, negation)) {
  const std::string name = arg;
  return detail::matchesCount(times, detail::answered(zesimCallCount(name.c_str()), name), "calls", result_listener);
}

/// EXPECT_THAT("peer-unreachable", WasFound(0)), for a rule, "error" or "warning".
MATCHER_P(WasFound, times, "was found a number of times that " + testing::DescribeMatcher<int64_t>(times, negation)) {
  const std::string name = arg;
  return detail::matchesCount(times, detail::answered(zesimFindingCount(name.c_str()), name), "findings",
                              result_listener);
}

// NOLINTEND(bugprone-forwarding-reference-overload)

} // namespace zesim

#endif
