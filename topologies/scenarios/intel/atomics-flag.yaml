# The atomics query answers 2.
# Breaks answer on 2025.1 v1, 2025.2 v1, 2025.3 v1, main v1, 2025.2 v2, 2025.3 v2.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{accessor: a, owner: b, atomics: true}]
steps:
  - {do: query, accessor: a, owner: b}
