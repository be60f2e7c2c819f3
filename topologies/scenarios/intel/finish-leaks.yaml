# A finish leaks the queue's last event.
# Breaks leak on 2024.2 v1.
version: 1
devices: [{name: a, model: arc-a770}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: buffer, name: z, size: 4 KiB}
  - {do: read, name: z, device: a}
