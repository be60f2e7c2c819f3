# Each allocation asks about its peers again.
# Breaks caching on 2024.2 v1.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{between: [a, b]}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, device: a, size: 8 MiB}
  - {do: allocate, name: y, device: a, size: 8 MiB}
