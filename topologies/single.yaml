# One Arc A770
version: 1
devices:
  - name: gpu
    model: arc-a770
