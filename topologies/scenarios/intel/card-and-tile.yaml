# A context cannot hold both a card and its tile.
# Breaks result on 2025.2 v1.
version: 1
devices: [{name: a, model: max-1550}]
steps:
  - {do: context, name: c, devices: [a.1, a]}
