# A UHD 770 and an Arc A770 under two driver handles, as from Intel's driver 25.09
version: 1
devices:
  - name: igpu
    model: uhd-770
    driver: 0
  - name: dgpu
    model: arc-a770
    memory: 16 GiB
    driver: 1
