# A buffer does not move through the host.
# Breaks result on 2025.2 v2, 2025.3 v2, main v2.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: buffer, name: z, size: 4 KiB}
  - {do: write, name: z, device: a}
  - {do: read, name: z, device: b}
