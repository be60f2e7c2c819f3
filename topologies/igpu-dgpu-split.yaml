# An Arc A770 and a UHD 770 under two driver handles, as from Intel's driver 25.09
version: 1
devices:
  - name: dgpu  # the driver lists discrete cards first
    model: arc-a770
    memory: 16 GiB
    driver: 0
  - name: igpu
    model: uhd-770
    driver: 1
