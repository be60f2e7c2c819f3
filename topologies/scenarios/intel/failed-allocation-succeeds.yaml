# Without pooling, that allocation succeeds and cannot be freed.
# Breaks result on 2024.2 v1, 2025.1 v1.
version: 1
devices: [{name: a, model: arc-b580}]
steps:
  - {do: start, pooling: false}
  - {do: context, name: c, devices: [a]}
  - {do: allocate, name: x, device: a, size: 8 MiB, fail: "zeContextMakeMemoryResident:1=OUT_OF_DEVICE_MEMORY"}
  - {do: free, name: x}
