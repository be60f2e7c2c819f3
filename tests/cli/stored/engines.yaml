# The keys for sub-groups, matrix engines and images.
version: 1
devices:
  - name: gpu
    model: arc-a770
    narrow_shuffles: false
    matrix_columns: 16
    images: false
