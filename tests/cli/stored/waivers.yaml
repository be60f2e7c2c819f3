# Every key and name that a waiver file has.
version: 1
waivers:
  - reason: commands.yaml expects a link that is not there
    symptoms: {expectation: access}
    steps: query
    when: [no-link]
    adapters: zesim
  - reason: Every name
    symptoms: {answer: a, caching: b, residency: c, result: d, bytes: e, leak: f, finding: [g, h], crash: i}
    steps: [start, context, release, allocate, buffer, free, enable, disable, query, copy, move, queue, fill, launch,
            barrier, write, read, map, threads]
    when: [no-link, no-link-back, unlinked-context, partial-write, read-elsewhere, unwritten-buffer, 2d, stored-pointers,
           out-of-order, host-memory, shared-memory, sub-device, integrated, restricted, no-pooling, driver-failure, event,
           peer-event, unlinked-event, barrier, odd-pattern, map, threads]
    adapters: [v1, v2, zesim, other]
    releases: [2024.2, 2025.1, 2025.2, 2025.3, main]
