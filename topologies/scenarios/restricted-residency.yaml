# With SYCL_UR_L0_RESTRICT_USM_RESIDENCY_TO_P2P, memory is resident on a peer only while its access is enabled.
version: 1
devices:
  - {name: gpu, model: arc-b580, count: 3}
links:
  - {between: [gpu0, gpu1]}
steps:
  - {do: start, mode: restricted}
  - {do: context, name: first, devices: gpu}
  - {do: context, name: second, devices: [gpu0, gpu1]}
  - {do: allocate, name: old, context: first, device: gpu0, size: 4 MiB, expect: {resident: {old: []}}}
  - {do: allocate, name: elsewhere, context: second, device: gpu0, size: 4 MiB}
  - {do: allocate, name: pooled, context: first, device: gpu0, size: 1 KiB}
  - {do: free, name: pooled}

  # The driver fails on the last of the three blocks, so the first two are evicted again.
  - do: enable
    accessor: gpu1
    owner: gpu0
    fail: zeContextMakeMemoryResident:3=OUT_OF_HOST_MEMORY
    expect: {result: OUT_OF_HOST_MEMORY, resident: {old: [], elsewhere: []}, calls: {zeContextEvictMemory: 2}}

  # Existing, pooled and future memory, in every context.
  - do: enable
    accessor: gpu1
    owner: gpu0
    expect: {resident: {old: [gpu1], elsewhere: [gpu1]}, calls: {zeContextMakeMemoryResident: 3}}
  - do: allocate
    name: reused
    context: first
    device: gpu0
    size: 1 KiB
    expect: {resident: {reused: [gpu1]}, calls: {zeMemAllocDevice: 0}}
  - {do: allocate, name: new, context: first, device: gpu0, size: 4 MiB, expect: {resident: {new: [gpu1]}}}

  - {do: enable, accessor: gpu1, owner: gpu0, expect: {result: INVALID_OPERATION}}
  - {do: enable, accessor: gpu2, owner: gpu0, expect: {result: INVALID_OPERATION}}

  - do: disable
    accessor: gpu1
    owner: gpu0
    fail: zeContextEvictMemory:2=OUT_OF_HOST_MEMORY
    expect: {result: OUT_OF_HOST_MEMORY, resident: {old: [gpu1], elsewhere: [gpu1], reused: [gpu1], new: [gpu1]}}

  # Evicting under the queued copy would be the finding `in-use`.
  - {do: allocate, name: target, context: first, device: gpu1, size: 64 KiB}
  - {do: copy, from: old, to: target, device: gpu1, wait: false}
  - {do: disable, accessor: gpu1, owner: gpu0, expect: {resident: {old: [], elsewhere: [], reused: [], new: []}}}
  - {do: disable, accessor: gpu1, owner: gpu0, expect: {result: INVALID_OPERATION}}
