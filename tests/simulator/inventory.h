// Helpers for tests that only list and query a machine.
#pragma once

#include "mockdriver/topology/reader.h"
#include "tests/simulator/gpu.h"

#include <gmock/gmock.h>

namespace zesim::test {

/// Asks for the count, then the items.
template <class Item, class Call, class... Parents>
std::vector<Item> list(Call function, Parents... parents) {
  uint32_t count = 0;
  EXPECT_EQ(function(parents..., &count, nullptr), ZE_RESULT_SUCCESS);
  std::vector<Item> items(count);
  EXPECT_EQ(function(parents..., &count, items.data()), ZE_RESULT_SUCCESS);
  return items;
}

template <Function name, class Handle, class Answer>
Answer get(Entry<name, ze_result_t(Handle, Answer*)> function, Handle handle,
           std::type_identity_t<Answer> answer = {}) {
  EXPECT_EQ(function(handle, &answer), ZE_RESULT_SUCCESS);
  return answer;
}

inline std::vector<ze_driver_handle_t> coreDrivers() {
  return list<ze_driver_handle_t>(zeDriverGet);
}

/// The top-level devices of every driver handle.
inline std::vector<ze_device_handle_t> coreDevices() {
  std::vector<ze_device_handle_t> all;
  for (ze_driver_handle_t driver : coreDrivers())
    std::ranges::copy(list<ze_device_handle_t>(zeDeviceGet, driver), std::back_inserter(all));
  return all;
}

} // namespace zesim::test
