# A barrier leaks events.
# Breaks leak on 2024.2 v1, 2025.1 v1.
version: 1
devices: [{name: a, model: arc-b580}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: allocate, name: x, device: a, size: 4 KiB}
  - {do: queue, name: q, device: a, in_order: false}
  - {do: barrier, queue: q}
  - {do: fill, to: x, queue: q}
