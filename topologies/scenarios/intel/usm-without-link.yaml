# USM copies and fills ignore the links.
# Breaks finding on 2024.2 v1, 2025.1 v1, 2025.2 v1, 2025.2 v2, 2025.3 v1, 2025.3 v2, main v1, main v2.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, device: a, size: 4 KiB}
  - {do: allocate, name: y, device: b, size: 4 KiB}
  - {do: copy, from: y, to: x, device: a}
