#pragma once

namespace zesim {

/// The device that reaches into memory. A distinct type from Owner, so that swapping the two does not compile.
template <class Device>
struct Accessor {
  explicit constexpr Accessor(Device device) : device(device) {}
  Device device;
};

/// The device that holds the memory.
template <class Device>
struct Owner {
  explicit constexpr Owner(Device device) : device(device) {}
  Device device;
};

} // namespace zesim
