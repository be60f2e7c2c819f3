# A wait for another device's event ends at once.
# Breaks finding on 2024.2 v1.
version: 1
devices: [{name: a, model: max-1100}, {name: b, model: max-1100}]
links: [{between: [a, b]}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, device: a, size: 4 KiB}
  - {do: allocate, name: y, device: b, size: 4 KiB}
  - {do: queue, name: q, device: a}
  - {do: fill, to: x, queue: q, event: e}
  - {do: copy, from: x, to: y, device: b, after: e}
