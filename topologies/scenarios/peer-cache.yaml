# The driver is asked about each direction at most once, and only when the answer is needed.
version: 1
devices:
  - {name: gpu, model: arc-b580, count: 3}
links:
  - {mesh: gpu}
steps:
  # A context of one device asks nothing.
  - do: context
    name: alone
    devices: gpu0
    expect: &no-questions {calls: {zeDeviceCanAccessPeer: 0, zeDeviceGetP2PProperties: 0}}
  - {do: allocate, name: a, device: gpu0, size: 4 MiB, expect: *no-questions}

  - {do: context, name: first, devices: [gpu0, gpu1], expect: *no-questions}
  - do: allocate
    name: b
    context: first
    device: gpu0
    size: 4 MiB
    expect: &one-question {calls: {zeDeviceCanAccessPeer: 1, zeDeviceGetP2PProperties: 1}}

  # The answer outlives the context.
  - {do: release, name: first}
  - {do: context, name: second, devices: [gpu0, gpu1]}
  - {do: allocate, name: c, context: second, device: gpu0, size: 4 MiB, expect: *no-questions}
  - {do: query, accessor: gpu1, owner: gpu0, expect: *no-questions}

  # One direction says nothing about the other.
  - {do: query, accessor: gpu0, owner: gpu1, expect: *one-question}

  # A failure is not an answer.
  - do: query
    accessor: gpu2
    owner: gpu0
    fail: zeDeviceCanAccessPeer:1=OUT_OF_HOST_MEMORY
    expect: {result: OUT_OF_HOST_MEMORY}
  - {do: query, accessor: gpu2, owner: gpu0, expect: {access: 1, calls: {zeDeviceCanAccessPeer: 1}}}
