# Without pooling, a map leaks its host memory.
# Breaks leak on 2025.2 v2.
version: 1
devices: [{name: a, model: arc-b580}]
steps:
  - {do: start, pooling: false}
  - {do: context, name: c, devices: [a]}
  - {do: buffer, name: z, size: 4 KiB}
  - {do: write, name: z, device: a}
  - {do: map, name: z, device: a}
