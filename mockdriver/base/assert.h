#pragma once

#include <string_view>

namespace zesim::base {

/// Ends the process over a fault in zesim itself, after which its state cannot be trusted. Callable from any thread.
[[noreturn]] void fail(std::string_view text);

/// Gives `fail` a way to tell `zesim run`. Without one, it only prints.
void onFailure(void (*tell)(std::string_view text));

[[noreturn]] void failAssertion(const char* condition, const char* file, int line);

} // namespace zesim::base

/// Checks an invariant of the simulator, in every build. A program's mistake is a finding, never an assertion.
#define ZESIM_ASSERT(condition)                                                                                        \
  ((condition) ? void() : ::zesim::base::failAssertion(#condition, __FILE_NAME__, __LINE__))
