# An enable is reversed in later contexts.
# Breaks residency on main v2.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{between: [a, b]}]
steps:
  - {do: start, mode: restricted}
  - {do: enable, accessor: a, owner: b}
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, device: a, size: 4 KiB}
