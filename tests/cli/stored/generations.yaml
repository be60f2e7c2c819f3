# The keys for a driver's release and a card's generation. Each differs from what the model would give.
version: 1
driver_release: 26.31
quirks: {reuse_addresses: true}
devices:
  - name: gpu
    model: arc-a770
    pcie_generation: 3
    pcie_width: 4
    memory_type: hbm2
    max_group_size: 256
    timestamp_bits: 48
    kernel_timestamp_bits: 40
    max_compute_engines: 3
    ccs_by_card: true
    flat_hierarchy: true
    host_atomics: true
    checks_atomics: true
    wide_offsets: true
    default_sub_group_size: 32
    converts_pool_events: true
    relaxed_ordering: true
    deferred_backing: true
    graphs: true
    mutable_commands: all
    cpu_copy_to_device: 0
    cpu_copy_from_device: 2 KiB
