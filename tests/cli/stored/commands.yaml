# The steps and keys that were added to version 1 after the scenario in version-1/.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{accessor: b, owner: a}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, kind: device, device: a, size: 4 KiB}
  - {do: allocate, name: y, kind: shared, device: b, size: 4 KiB}
  - {do: allocate, name: h, kind: host, size: 4 KiB}
  - {do: queue, name: q, context: c, device: b, in_order: false}
  - {do: fill, to: x, device: a, size: 64 bytes, pattern: 4 bytes, rows: 8, pitch: 128 bytes, event: filled}
  - {do: barrier, queue: q, after: filled, event: passed, wait: false}
  - {do: launch, from: x, to: y, queue: q, size: 1 KiB, pointers: stored, event: launched}
  - {do: launch, from: x, to: h, device: a, pointers: direct, after: [passed]}
  - {do: copy, from: y, to: h, queue: q, size: 16 bytes, rows: 4, from_pitch: 32 bytes, to_pitch: 64 bytes, after: launched}
  - {do: free, name: filled}
  - {do: buffer, name: z, size: 1 KiB}
  - {do: write, name: z, device: a}
  - {do: write, name: z, device: b, offset: 8 bytes, size: 1 byte}
  - {do: map, name: z, device: a, offset: 0, size: 16 bytes, write: true}
  - {do: read, name: z, device: b}
  - do: threads
    count: 2
    repeat: 2
    steps: [{do: allocate, name: own, device: a, size: 1 KiB}, {do: fill, to: own, queue: q}]
  - {do: free, name: z}
  - {do: query, accessor: a, owner: b, expect: {access: 1}}
