# A buffer does not move between a card's tiles.
# Breaks result on 2025.2 v2, main v2.
version: 1
devices: [{name: a, model: max-1550}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: buffer, name: z, size: 4 KiB}
  - {do: write, name: z, device: a.0}
  - {do: read, name: z, device: a.1}
