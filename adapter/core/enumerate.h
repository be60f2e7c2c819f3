#pragma once

#include "adapter/core/error.h"

#include <vector>

namespace zesim::adapter {

/// Runs Level Zero's count-then-values protocol. `blank` is what each element holds before the driver fills it.
template <class T, class Call>
std::vector<T> enumerate(const char* function, Call call, const T& blank = {}) {
  uint32_t count = 0;
  check(call(&count, static_cast<T*>(nullptr)), function);
  std::vector<T> values(count, blank);
  if (count > 0)
    check(call(&count, values.data()), function);
  values.resize(count);
  return values;
}

} // namespace zesim::adapter

/// The values of a driver function that takes a handle, a count and an array.
#define ZESIM_ENUMERATE(driver, function, handle, ...)                                                                 \
  ::zesim::adapter::enumerate(                                                                                         \
      #function, [&](uint32_t* count, auto* values) { return (driver).function(handle, count, values); }, __VA_ARGS__)
