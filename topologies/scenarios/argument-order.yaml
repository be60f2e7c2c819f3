# On a one-way link, memory becomes resident only on the device that can reach it.
version: 1
devices:
  - {name: igpu, model: uhd-770}
  - {name: dgpu, model: arc-a770}
links:
  - {accessor: dgpu, owner: igpu}
steps:
  - {do: query, accessor: dgpu, owner: igpu, expect: {access: 1}}
  - {do: query, accessor: igpu, owner: dgpu, expect: {access: 0}}
  - {do: context, name: both, devices: [igpu, dgpu]}
  - {do: allocate, name: near, device: igpu, size: 4 MiB, expect: {resident: {near: [dgpu]}}}
  - do: allocate
    name: far
    device: dgpu
    size: 4 MiB
    expect: {resident: {far: []}, calls: {zeContextMakeMemoryResident: 0}}

  # The direction holds for a context that is made after access was enabled.
  - {do: start, mode: restricted}
  - {do: enable, accessor: igpu, owner: dgpu, expect: {result: INVALID_OPERATION}}
  - {do: enable, accessor: dgpu, owner: igpu}
  - {do: context, name: both, devices: [igpu, dgpu]}
  - {do: allocate, name: near, device: igpu, size: 4 MiB}
  - {do: allocate, name: far, device: dgpu, size: 4 MiB, expect: {resident: {near: [dgpu], far: []}}}
