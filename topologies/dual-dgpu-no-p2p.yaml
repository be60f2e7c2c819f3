# Two Arc A770 on a host that refuses peer access
version: 1
devices:
  - {name: gpu, model: arc-a770, count: 2}
