# Four Max 1100 joined by Xe Link
version: 1
devices:
  - {name: gpu, model: max-1100, count: 4}
links:
  # Estimates: two ports for each pair, and the latency.
  - {mesh: gpu, kind: xelink, atomics: true, bandwidth: 52 GB/s, latency: 6.4 us}
