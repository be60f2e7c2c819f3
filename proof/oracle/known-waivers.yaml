# What `--waive known` lets pass: the faults of Intel's Level Zero adapters. docs/intel-adapters.md explains each.
# `main` stands for upstream after 2025.3. It has a waiver only for what it inherited and still had at commit 578c2a84a.
# On an installed driver there are no findings, and what needs a missing link shows as OUT_OF_DEVICE_MEMORY.
version: 1
waivers:
  - reason: The answer to a peer query is a bool
    symptoms: {answer: the size is 1}
    steps: query
    adapters: v1
    releases: 2024.2

  - reason: Each allocation asks the driver about its peers again
    symptoms: {caching: asked again}
    steps: allocate
    adapters: v1
    releases: 2024.2

  - reason: Peer access cannot be enabled or disabled
    symptoms: {result: UNSUPPORTED_FEATURE}
    steps: [enable, disable]
    adapters: v1
    releases: 2024.2

  - reason: The atomics query gives the driver's flag
    symptoms: {answer: atomics 2 for 1}
    steps: query
    adapters: v1
    releases: [2025.1, 2025.2, 2025.3, main]

  - reason: The atomics query gives the driver's flag
    symptoms: {answer: atomics 2 for 1}
    steps: query
    adapters: v2
    releases: [2025.2, 2025.3]

  - reason: USM copies and fills ignore the links
    symptoms: {finding: peer-unreachable, result: OUT_OF_DEVICE_MEMORY}
    steps: [copy, fill]
    when: no-link
    adapters: [v1, v2]

  - reason: An allocation whose residency fails stays allocated
    symptoms: {leak: device memory}
    steps: allocate
    when: driver-failure
    adapters: v1

  - reason: An allocation whose residency fails stays allocated
    symptoms: {leak: device memory}
    steps: allocate
    when: driver-failure
    adapters: v2
    releases: [2025.2, 2025.3]

  - reason: The context's first device moves every buffer
    symptoms: {finding: peer-unreachable, result: OUT_OF_DEVICE_MEMORY}
    steps: [move, write, read, map]
    when: unlinked-context
    adapters: v1

  - reason: A partial write on another device loses the rest of a buffer
    symptoms: {bytes: wrong bytes}
    steps: [move, read, map]
    when: partial-write
    adapters: v1

  - reason: A write after a read on another device is lost
    symptoms: {bytes: wrong bytes}
    steps: [move, read, map]
    when: read-elsewhere
    adapters: v1

  - reason: A fill whose pattern is no power of two signals its event too early
    symptoms: {bytes: wrong bytes, finding: [in-use, race]}
    when: odd-pattern
    adapters: v1
    releases: [2025.1, 2025.2, 2025.3, main]

  - reason: A wait for another device's event is left in a batch that is never submitted
    symptoms: {finding: deadlock, crash: hang}
    when: peer-event
    adapters: v1

  - reason: A wait for another device's event leaks that event, and what it holds
    symptoms: {leak: [events, command queues, kernels, modules]}
    when: peer-event
    adapters: v1

  - reason: A map with no event leaks one, and its queue
    symptoms: {leak: [events, command queues]}
    when: map
    adapters: v1

  - reason: Threads that share a queue reuse events that are still pending
    symptoms: {finding: [in-use, race], bytes: wrong bytes, crash: hang}
    when: threads
    adapters: v1

  - reason: A buffer is read in place if its holder reaches its user, and not the other way round
    symptoms: {finding: peer-unreachable, result: OUT_OF_DEVICE_MEMORY}
    steps: [move, write, read, map]
    when: no-link
    adapters: v2
    releases: [2025.2, 2025.3]

  - reason: A buffer does not move through the host
    symptoms: {result: UNSUPPORTED_FEATURE}
    steps: [move, write, read, map]
    when: no-link-back
    adapters: v2
    releases: [2025.2, 2025.3]

  - reason: A command waits for a counter-based event of a card that it cannot reach
    symptoms: {finding: peer-unreachable, result: OUT_OF_DEVICE_MEMORY}
    when: unlinked-event
    adapters: v2

  - reason: A barrier holds back one list of four
    symptoms: {finding: race, bytes: wrong bytes}
    when: barrier
    adapters: v2
    releases: 2025.3

  - reason: A kernel that is built for a tile alone cannot be launched
    symptoms: {result: INVALID_DEVICE}
    steps: [launch, threads]
    when: sub-device
    adapters: v2

  - reason: A blocking copy that is batched does not block
    symptoms: {bytes: early return}
    steps: copy
    adapters: v1
    releases: [2024.2, 2025.1, 2025.2]

  - reason: Without pooling, an allocation whose residency fails succeeds, and cannot be freed
    symptoms: {residency: missing on a peer, result: INVALID_MEM_OBJECT, finding: not-resident}
    steps: [allocate, free, release, launch]
    when: [no-pooling, driver-failure]
    adapters: v1
    releases: [2024.2, 2025.1]

  - reason: A context cannot hold both a card and its tile
    symptoms: {result: UNKNOWN}
    steps: context
    when: sub-device
    adapters: v1
    releases: 2025.2

  - reason: A buffer does not move between a card's tiles
    symptoms: {result: UNSUPPORTED_FEATURE}
    steps: [move, write, read, map]
    when: sub-device
    adapters: v2
    releases: [2025.2, main]

  - reason: A tile's memory is not made resident on the peers of its card
    symptoms: {residency: missing on a peer, finding: not-resident}
    steps: [allocate, launch]
    when: sub-device
    adapters: v2
    releases: 2025.2

  - reason: A buffer of an integrated GPU ignores offsets
    symptoms: {bytes: wrong bytes}
    steps: [move, read, map]
    when: integrated
    adapters: v2
    releases: 2025.2

  - reason: Without pooling, a map leaks its host memory
    symptoms: {leak: allocations}
    when: [no-pooling, map]
    adapters: v2
    releases: 2025.2

  - reason: A buffer does not move through the host
    symptoms: {result: UNSUPPORTED_FEATURE}
    steps: [move, write, read, map]
    when: no-link
    adapters: v2
    releases: main

  - reason: The host signals the event that stands for another device's, without waiting for that
    symptoms: {finding: [race, in-use, use-after-free], bytes: wrong bytes}
    when: peer-event
    adapters: v1
    releases: 2024.2

  - reason: A finish leaks the queue's last event
    symptoms: {leak: events}
    steps: release
    adapters: v1
    releases: 2024.2

  - reason: A barrier leaks events, and what they hold
    symptoms: {leak: [events, kernels, modules, command queues]}
    when: barrier
    adapters: v1
    releases: [2024.2, 2025.1]
