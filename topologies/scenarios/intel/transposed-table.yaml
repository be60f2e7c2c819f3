# The peer table is read transposed.
# Breaks answer on main v2.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{accessor: a, owner: b}]
steps:
  - {do: query, accessor: a, owner: b}
