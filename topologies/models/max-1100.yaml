# Data Center GPU Max 1100, 48 GB (Ponte Vecchio, one tile)
product_name: Intel(R) Data Center GPU Max 1100
pci_id: 0x0BDA
ip_version: 12.60.7
integrated: false
tiles: 1
memory: 46679 MiB
local_memory: 128 KiB
slices: 1  # estimate, as on the Max 1550
subslices_per_slice: 56
eus_per_subslice: 8
threads_per_eu: 8
simd_width: 16
sub_group_sizes: [16, 32]
default_sub_group_size: 32
narrow_shuffles: false
matrix_columns: 16
images: false
clock_mhz: 1550
timer_resolution_ns: 80  # estimate, as on the Max 1550
compute_engines: 1
copy_engines: 1  # estimate, as on the Max 1550
link_copy_engines: 7  # estimate, as on the Max 1550
copy_fill_pattern: 1  # estimate, as on the Max 1550
fp64: true
ecc: false  # as an Aurora tile reports
on_demand_paging: false
shared_system_memory: false
host_bandwidth: 46 GB/s
memory_bandwidth: 1228 GB/s  # estimate
pcie_generation: 5
pcie_width: 16
memory_type: hbm2
max_group_size: 1024
timestamp_bits: 36
kernel_timestamp_bits: 32
max_compute_engines: 4
ccs_by_card: true
flat_hierarchy: true
host_atomics: false
checks_atomics: true
wide_offsets: true
converts_pool_events: true
relaxed_ordering: true
deferred_backing: false
graphs: false
mutable_commands: all
cpu_copy_to_device: 4 MiB
cpu_copy_from_device: 1 KiB
