# A blocking copy does not block.
# Breaks bytes on 2024.2 v1, 2025.1 v1, 2025.2 v1.
version: 1
devices: [{name: a, model: uhd-770}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: allocate, name: x, device: a, size: 4 KiB}
  - {do: allocate, name: y, device: a, size: 4 KiB}
  - {do: queue, name: q, device: a}
  - {do: fill, to: y, queue: q}
  - {do: fill, to: x, device: a, wait: false}
  - {do: fill, to: y, queue: q}
