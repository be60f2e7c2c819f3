# Uses every kind of map that the format has, for the test that compares the schema with the readers.
version: 1
driver_release: 26.31
devices:
  - {name: a, model: arc-a770, memory: 1.5 GiB, pci_id: 0x1234, ip_version: 12.55.8, sub_group_sizes: [16]}
  - {name: b, model: max-1550, count: 2}
links:
  - {accessor: a, owner: b0, kind: xelink, atomics: true, bandwidth: 26 GB/s, latency: 7 us}
  - {ring: b, one_way: true}
quirks: {deferred_backing: true, reuse_addresses: true, symmetric_peer_cache: false}
faults:
  calls: [{function: zeMemAllocHost, nth: 9, result: OUT_OF_HOST_MEMORY}]
  links: [{accessor: b1, owner: a, effect: refuses}]
  devices: [{device: a, effect: lost, after: 100}]
steps:
  - {do: start, mode: restricted}
  - {do: context, name: all, devices: [a, b0]}
  - {do: allocate, name: x, device: a, size: 1 MiB}
  - {do: allocate, name: y, device: b0, size: 1 MiB, fail: "zeMemFree:1=DEVICE_LOST"}
  - {do: query, accessor: a, owner: b0, expect: {access: 1, resident: {x: []}, calls: {zeDeviceCanAccessPeer: 1}}}
  - {do: copy, from: x, to: y, device: a}
  - {do: buffer, name: z, size: 1 KiB}
  - {do: move, name: z, device: a}
  - {do: write, name: z, device: a}
  - {do: map, name: z, device: a}
  - {do: queue, name: q, device: a}
  - {do: fill, to: x, queue: q}
  - {do: launch, from: x, to: y, device: a}
  - {do: barrier, queue: q}
  - {do: threads, steps: [{do: barrier, queue: q}]}
  - {do: free, name: z}
  - {do: release, name: all}
