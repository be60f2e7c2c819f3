# A disable for one tile takes the memory from its sibling.
# Breaks residency on main v2.
version: 1
devices: [{name: a, model: max-1550}, {name: b, model: max-1100}]
links: [{between: [a, b]}]
steps:
  - {do: start, mode: restricted, hierarchy: flat}
  - {do: context, name: c, devices: [a.0, a.1, b]}
  - {do: allocate, name: x, device: b, size: 4 KiB}
  - {do: enable, accessor: a.0, owner: b}
  - {do: enable, accessor: a.1, owner: b}
  - {do: disable, accessor: a.0, owner: b}
