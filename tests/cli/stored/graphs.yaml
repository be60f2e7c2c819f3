# The keys for graphs and asynchronous allocation.
version: 1
devices: [{name: a, model: arc-b580}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: allocate, name: x, device: a, size: 4 KiB, async: true}
  - {do: allocate, name: y, device: a, size: 4 KiB, async: false}
  - {do: fill, to: x, device: a, graph: true}
  - {do: copy, from: x, to: y, device: a, graph: true}
