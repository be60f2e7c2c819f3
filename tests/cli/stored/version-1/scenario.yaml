# Every kind of step, with every key.
version: 1
devices:
  - {name: a, model: arc-a770}
  - {name: b, model: max-1550}
links:
  - {accessor: a, owner: b}
steps:
  - {do: start, mode: restricted, pooling: false, hierarchy: flat, staging: 4 KiB}
  - {do: context, name: all, devices: [a, b.0]}
  - {do: query, accessor: a, owner: b.0, expect: {access: 1, atomics: 0}}
  - {do: query, accessor: a, owner: b.0, expect: {calls: {zeDeviceCanAccessPeer: 0}}}
  - {do: allocate, name: x, device: a, size: 64 KiB, context: all}
  - do: allocate
    name: y
    device: b.0
    size: 64 KiB
    fail: zeMemAllocDevice:1=OUT_OF_DEVICE_MEMORY
    expect: {result: OUT_OF_DEVICE_MEMORY}
  - {do: allocate, name: y, device: b.0, size: 64 KiB}
  - {do: enable, accessor: a, owner: b.0, expect: {resident: {y: [a]}}}
  - {do: copy, from: x, to: y, device: b.0, size: 16 KiB, wait: false}
  - {do: disable, accessor: a, owner: b.0, expect: {resident: {y: []}}}
  - {do: buffer, name: z, size: 1 KiB, context: all}
  - {do: move, name: z, device: a}
  - {do: free, name: z}
  - {do: release, name: all}
