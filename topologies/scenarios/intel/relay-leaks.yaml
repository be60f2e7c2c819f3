# A wait for another device's event leaks.
# Breaks leak on 2024.2 v1, 2025.1 v1, 2025.2 v1, 2025.3 v1, main v1.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{between: [a, b]}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, device: a, size: 4 KiB}
  - {do: allocate, name: y, device: b, size: 4 KiB}
  - {do: fill, to: x, device: a, event: e}
  - {do: fill, to: y, device: b, after: e}
