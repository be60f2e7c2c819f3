# A peer query answers with one byte.
# Breaks answer on 2024.2 v1.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{between: [a, b]}]
steps:
  - {do: query, accessor: a, owner: b}
