# A write after a read on another device is lost.
# Breaks bytes on 2024.2 v1, 2025.1 v1, 2025.2 v1, 2025.3 v1, main v1.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{between: [a, b]}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: buffer, name: z, size: 4 KiB}
  - {do: write, name: z, device: a}
  - {do: read, name: z, device: b}
  - {do: write, name: z, device: a}
  - {do: read, name: z, device: a}
