# A kernel that is built for a tile alone cannot be launched.
# Breaks result on 2025.2 v2, 2025.3 v2, main v2.
version: 1
devices: [{name: a, model: max-1550}]
steps:
  - {do: context, name: c, devices: [a.1]}
  - {do: allocate, name: x, device: a.1, size: 4 KiB}
  - {do: allocate, name: y, device: a.1, size: 4 KiB}
  - {do: launch, from: x, to: y, device: a.1}
