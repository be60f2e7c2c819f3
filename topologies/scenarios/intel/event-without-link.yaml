# A command waits for an event that its card cannot reach.
# Breaks finding on 2025.2 v2, 2025.3 v2, main v2.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, device: a, size: 4 KiB}
  - {do: allocate, name: y, device: b, size: 4 KiB}
  - {do: fill, to: x, device: a, event: e}
  - {do: fill, to: y, device: b, after: e}
