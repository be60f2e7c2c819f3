# A tile's memory is not made resident on its card's peers.
# Breaks residency on 2025.2 v2.
version: 1
devices: [{name: a, model: max-1550}, {name: b, model: max-1550}]
links: [{between: [a, b]}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, device: a.1, size: 4 KiB}
