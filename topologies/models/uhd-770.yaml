# The integrated GPU of Alder Lake and Raptor Lake desktop processors
product_name: Intel(R) UHD Graphics 770
pci_id: 0x4680
ip_version: 12.2.0
integrated: true
tiles: 1
memory: 30352 MiB  # estimate: 94% of the host's RAM less 450 MiB, for a host of 32 GiB
max_allocation: 4194296 KiB  # 4 GiB less 8 KiB
local_memory: 64 KiB
slices: 1  # the split of the 32 EUs is an estimate
subslices_per_slice: 2
eus_per_subslice: 16
threads_per_eu: 7
simd_width: 8
sub_group_sizes: [8, 16, 32]
default_sub_group_size: 32
narrow_shuffles: true
matrix_columns: 0
images: true
clock_mhz: 1550  # estimate
timer_resolution_ns: 52  # estimate
compute_engines: 1
copy_engines: 0
link_copy_engines: 0
copy_fill_pattern: 16  # estimate; applies only if copy_engines is raised
fp64: false
ecc: false
on_demand_paging: false
shared_system_memory: false
host_bandwidth: 35 GB/s  # estimate
memory_bandwidth: 70 GB/s  # estimate
pcie_generation: 0
pcie_width: 0
memory_type: ddr5
max_group_size: 512
timestamp_bits: 36
kernel_timestamp_bits: 32
max_compute_engines: 1
ccs_by_card: false
flat_hierarchy: false
host_atomics: true
checks_atomics: false
wide_offsets: false
converts_pool_events: false
relaxed_ordering: false
deferred_backing: false
graphs: false
mutable_commands: none
cpu_copy_to_device: 0 B
cpu_copy_from_device: 0 B
