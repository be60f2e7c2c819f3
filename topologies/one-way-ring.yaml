# Three Arc A770, each reaching only the next: a test of direction, not a real product
version: 1
devices:
  - {name: gpu, model: arc-a770, count: 3}
links:
  - {ring: gpu, one_way: true}
