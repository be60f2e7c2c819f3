# Threads that share a queue reuse pending events.
# Breaks finding on 2025.1 v1, 2025.2 v1, 2025.3 v1, main v1.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{between: [a, b]}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: threads, count: 8, repeat: 300, steps: [
      {do: allocate, name: x, device: a, size: 64 bytes},
      {do: allocate, name: y, device: b, size: 64 bytes},
      {do: fill, to: x, device: a, event: e},
      {do: copy, from: x, to: y, device: b, after: e},
      {do: free, name: e}]}
