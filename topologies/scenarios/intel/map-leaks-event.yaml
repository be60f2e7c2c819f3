# A map that is given no event leaks one.
# Breaks leak on 2024.2 v1, 2025.1 v1, 2025.2 v1, 2025.3 v1, main v1.
version: 1
devices: [{name: a, model: uhd-770}]
steps:
  - {do: context, name: c, devices: [a]}
  - {do: buffer, name: z, size: 4 KiB}
  - {do: map, name: z, device: a}
