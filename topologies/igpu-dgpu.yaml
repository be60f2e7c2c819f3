# A UHD 770 and an Arc A770; only the A770 reaches the other's memory
version: 1
devices:
  - name: igpu
    model: uhd-770
  - name: dgpu
    model: arc-a770
    memory: 16 GiB
links:
  - {accessor: dgpu, owner: igpu}  # the direction and speed are estimates, for Intel's driver before 25.09
