# A fill whose pattern is no power of two completes too early.
# Breaks bytes on 2025.1 v1, 2025.2 v1, 2025.3 v1, main v1.
version: 1
devices: [{name: a, model: arc-b580}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: allocate, name: x, kind: host, size: 3 KiB}
  - {do: fill, to: x, device: a, pattern: 3 bytes}
