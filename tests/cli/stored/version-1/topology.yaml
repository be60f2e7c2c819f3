# Every key and shorthand of the format. It overrides all properties, so that no model's figures show in topology.json.
version: 1
devices:
  - &small
    name: Small
    model: UHD 770
    driver: 1
    product_name: Stored GPU
    pci_id: 0x1234
    ip_version: 12.55.8
    integrated: yes
    tiles: 1
    memory: 1.5 GiB
    max_allocation: 1 GB
    local_memory: 64 KiB
    slices: 2
    subslices_per_slice: 3
    eus_per_subslice: 4
    threads_per_eu: 5
    simd_width: 8
    sub_group_sizes: [32, 8]
    clock_mhz: 900
    timer_resolution_ns: 52
    compute_engines: 2
    copy_engines: 1
    link_copy_engines: 3
    copy_fill_pattern: 16
    fp64: off
    ecc: true
    On-Demand Paging: false
    shared_system_memory: false
    host_bandwidth: 12.5 GB/s
    memory_bandwidth: 1 GiB/s
  - {<<: *small, name: big, model: max-1550, count: 3, driver: 0, integrated: no, tiles: 2, memory: 2147483648}
links:
  - {accessor: big0, owner: small}
  - {ring: big, one_way: true, kind: xelink, atomics: true}
  - {between: [big0.0, big0.1]}
  - {mesh: [big1.0, big2.1], bandwidth: 500 MB/s, latency: 1.5 ms}
quirks: {symmetric_peer_cache: true, deferred_backing: true, peer_residency_budget: 4 GiB}
faults:
  calls:
    - {function: zeMemAllocHost, result: OUT_OF_HOST_MEMORY}
    - {function: zeMemAllocDevice, nth: 3, result: ZE_RESULT_ERROR_DEVICE_LOST}
  links:
    - {accessor: small, owner: big0, effect: refuses}
    - {accessor: big2, owner: big1, effect: corrupts}
  devices:
    - {device: small, effect: lost}
    - {device: big1, effect: hangs, after: 10}
