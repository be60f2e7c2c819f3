# Eight Arc Pro B60, all reaching each other over PCIe
version: 1
devices:
  - {name: gpu, model: arc-pro-b60, count: 8}
links:
  # Estimates: the speed, and that peer access works between the host's two sockets.
  - {mesh: gpu, bandwidth: 28 GB/s}
