# An allocation whose residency fails stays allocated.
# Breaks leak on 2024.2 v1, 2025.1 v1, 2025.2 v1, 2025.2 v2, 2025.3 v1, 2025.3 v2, main v1.
version: 1
devices: [{name: a, model: arc-b580}, {name: b, model: arc-b580}]
links: [{between: [a, b]}]
steps:
  - {do: context, name: c, devices: [a, b]}
  - {do: allocate, name: x, device: a, size: 8 MiB, fail: "zeContextMakeMemoryResident:1=OUT_OF_DEVICE_MEMORY"}
