# What fits a device can be allocated, even where a pool's slab for it would not fit.
version: 1
devices:
  - {name: gpu, model: arc-a770, memory: 1536 KiB}
steps:
  - {do: context, name: alone, devices: gpu}
  - {do: allocate, name: huge, device: gpu, size: 2 MiB, expect: {result: INVALID_USM_SIZE}}
  - {do: allocate, name: first, device: gpu, size: 1100 KiB, expect: {result: SUCCESS}}
  - {do: allocate, name: second, device: gpu, size: 1100 KiB, expect: {result: OUT_OF_DEVICE_MEMORY}}
  - {do: free, name: first}
  - {do: allocate, name: second, device: gpu, size: 1100 KiB, expect: {result: SUCCESS}}
