#pragma once

#include <level_zero/ze_api.h>

#include <vector>

namespace zesim {

/// Runs Level Zero's count-then-values protocol. `blank` is what each element holds before the driver fills it.
/// `check` throws for a result that is a failure.
template <class T, class Call>
std::vector<T> enumerate(void (*check)(ze_result_t, const char*), const char* function, Call call,
                         const T& blank = {}) {
  uint32_t count = 0;
  check(call(&count, static_cast<T*>(nullptr)), function);
  std::vector<T> values(count, blank);
  if (count > 0)
    check(call(&count, values.data()), function);
  values.resize(count);
  return values;
}

} // namespace zesim

/// The values of a driver function that takes a handle, a count and an array. It uses the caller's `check`.
#define ZESIM_ENUMERATE(driver, function, handle, ...)                                                                 \
  ::zesim::enumerate(                                                                                                  \
      check, #function, [&](uint32_t* count, auto* values) { return (driver).function(handle, count, values); },       \
      __VA_ARGS__)
