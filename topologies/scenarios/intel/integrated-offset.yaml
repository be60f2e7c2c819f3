# A buffer of an integrated GPU ignores offsets.
# Breaks bytes on 2025.2 v2.
version: 1
devices: [{name: a, model: lunar-lake}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: buffer, name: z, size: 4 KiB}
  - {do: write, name: z, device: a}
  - {do: write, name: z, device: a, offset: 1 byte, size: 1 byte}
  - {do: read, name: z, device: a}
