# By default, device memory is resident on every peer in its context that can reach it.
version: 1
devices:
  - {name: gpu, model: arc-pro-b60, count: 4}
links:
  - {mesh: [gpu0, gpu1, gpu2]}
steps:
  - {do: context, name: all, devices: gpu}
  - {do: context, name: pair, devices: [gpu0, gpu1]}
  - {do: allocate, name: large, context: all, device: gpu0, size: 16 MiB, expect: {resident: {large: [gpu1, gpu2]}}}
  - {do: allocate, name: small, context: all, device: gpu1, size: 64 bytes, expect: {resident: {small: [gpu0, gpu2]}}}
  - {do: allocate, name: apart, context: all, device: gpu3, size: 64 bytes, expect: {resident: {apart: []}}}
  - {do: allocate, name: paired, context: pair, device: gpu0, size: 64 bytes, expect: {resident: {paired: [gpu1]}}}

  # Enable and disable succeed and change nothing, even when repeated or without a link.
  - do: disable
    accessor: gpu1
    owner: gpu0
    expect: &unchanged
      resident: {large: [gpu1, gpu2]}
      calls: {zeContextMakeMemoryResident: 0, zeContextEvictMemory: 0}
  - {do: disable, accessor: gpu1, owner: gpu0, expect: *unchanged}
  - {do: enable, accessor: gpu3, owner: gpu0, expect: *unchanged}
