# A wait for another device's event never ends.
# Breaks finding on 2025.3 v1, main v1.
version: 1
devices: [{name: a, model: meteor-lake}, {name: b, model: arc-a770}]
links: [{between: [a, b]}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: w, kind: host, size: 4 KiB}
  - {do: allocate, name: x, device: a, size: 4 KiB}
  - {do: allocate, name: y, device: b, size: 4 KiB}
  - {do: queue, name: q, device: a}
  - {do: copy, from: w, to: x, queue: q, event: e}
  - {do: copy, from: x, to: y, device: b, after: e}
