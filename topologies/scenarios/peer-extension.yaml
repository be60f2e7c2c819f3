# The usm-p2p extension: the first device gains access to the second's memory, one way only.
version: 1
devices:
  - {name: gpu, model: arc-a770, count: 3}
  - {name: igpu, model: uhd-770, driver: 1}
links:
  - {between: [gpu0, gpu1]}
  - {between: [gpu0, gpu2]}
steps:
  - {do: start, mode: restricted}
  - {do: context, name: all, devices: gpu}
  - {do: allocate, name: a, device: gpu0, size: 4 MiB}
  - {do: allocate, name: b, device: gpu1, size: 4 MiB}
  - {do: enable, accessor: gpu0, owner: gpu1, expect: {resident: {a: [], b: [gpu0]}}}
  - {do: disable, accessor: gpu1, owner: gpu0, expect: {result: INVALID_OPERATION}}
  - {do: disable, accessor: gpu0, owner: gpu1, expect: {resident: {a: [], b: []}}}

  # Devices of two platforms have nothing to do with each other.
  - {do: query, accessor: gpu0, owner: igpu, expect: {access: 0, atomics: 0}}
  - {do: enable, accessor: gpu0, owner: igpu, expect: {result: INVALID_DEVICE}}

  # A driver without peer support: the query answers 0, and enabling fails.
  - do: query
    accessor: gpu0
    owner: gpu2
    fail: zeDeviceCanAccessPeer:1=UNSUPPORTED_FEATURE
    expect: {access: 0, atomics: 0}
  - {do: enable, accessor: gpu0, owner: gpu2, expect: {result: INVALID_OPERATION}}

  # A failure for which Unified Runtime has no code of its own.
  - do: enable
    accessor: gpu1
    owner: gpu0
    fail: zeContextMakeMemoryResident:1=UNKNOWN
    expect: {result: ADAPTER_SPECIFIC, resident: {a: []}}
