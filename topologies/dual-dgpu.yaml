# Two Arc A770 that reach each other over PCIe
version: 1
devices:
  - {name: gpu, model: arc-a770, count: 2}
links:
  - {between: [gpu0, gpu1]}  # the speed is an estimate
