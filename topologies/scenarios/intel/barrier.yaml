# A barrier holds back one list of four.
# Breaks finding on 2025.3 v2.
version: 1
devices: [{name: a, model: arc-b580}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: allocate, name: x, device: a, size: 4 KiB}
  - {do: allocate, name: y, device: a, size: 4 KiB}
  - {do: queue, name: q, device: a, in_order: false}
  - {do: fill, to: x, queue: q, wait: false}
  - {do: barrier, queue: q}
  - {do: copy, from: x, to: y, queue: q}
