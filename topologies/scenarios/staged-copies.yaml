# Bytes arrive on any topology: directly where there is a link, and through the host where there is none or it lies.
version: 1
devices:
  - {name: gpu, model: arc-a770, count: 3}
links:
  - {accessor: gpu0, owner: gpu1}
faults:
  links:
    - {accessor: gpu2, owner: gpu0, effect: refuses}
steps:
  - {do: start, staging: 64 KiB}
  - {do: context, name: all, devices: gpu}

  # Memory runs out once. A minimal allocation is not refused, so the link is not to blame.
  - do: allocate
    name: b
    device: gpu1
    size: 256 KiB
    fail: zeContextMakeMemoryResident:1=OUT_OF_DEVICE_MEMORY
    expect: {result: OUT_OF_DEVICE_MEMORY}
  - {do: allocate, name: b, device: gpu1, size: 256 KiB, expect: {resident: {b: [gpu0]}}}

  # A link that refuses everything does not fail the allocation. It counts as missing from then on.
  - {do: query, accessor: gpu2, owner: gpu0, expect: {access: 1}}
  - {do: allocate, name: a, device: gpu0, size: 256 KiB, expect: {resident: {a: []}}}
  - {do: query, accessor: gpu2, owner: gpu0, expect: {access: 0}}
  - {do: allocate, name: c, device: gpu2, size: 256 KiB}

  - {do: copy, from: b, to: a, device: gpu0, expect: {calls: {zeCommandListAppendMemoryCopy: 1}}}
  # Four chunks, each copied to the host and on from there.
  - {do: copy, from: a, to: b, device: gpu1, expect: {calls: {zeCommandListAppendMemoryCopy: 8}}}
  - {do: copy, from: a, to: c, device: gpu2, wait: false, expect: {calls: {zeCommandListAppendMemoryCopy: 8}}}

  - {do: buffer, name: data, size: 100 KiB}
  - {do: move, name: data, device: gpu1}
  - {do: move, name: data, device: gpu0}
  - {do: move, name: data, device: gpu2}
  - {do: move, name: data, device: gpu1}
