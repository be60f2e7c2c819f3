# Graphs and memory pools keep the contract on links and residency.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}, {name: c, model: arc-b580}]
links: [{accessor: b, owner: a}]
steps:
  - {do: start, mode: restricted}
  - {do: context, name: all, devices: [a, b, c]}
  - {do: allocate, name: x, device: a, size: 4 MiB, async: true, expect: {resident: {x: []}}}
  - {do: allocate, name: y, device: c, size: 4 KiB, async: true}
  - {do: enable, accessor: b, owner: a, expect: {resident: {x: [b], y: []}}}

  # c has no link to a, so the graph's copy goes through the host.
  - {do: fill, to: x, device: a, size: 4 KiB, graph: true, event: filled}
  - {do: copy, from: x, to: y, device: c, graph: true, after: filled, expect: {calls: {zeCommandListAppendMemoryCopy: 2}}}

  # Memory that waits in the pool follows a disable too.
  - {do: free, name: x}
  - {do: disable, accessor: b, owner: a}
  - {do: allocate, name: z, device: a, size: 4 MiB, async: true, expect: {resident: {z: []}, calls: {zeMemAllocDevice: 0}}}
