# Arc A770, 16 GB (Alchemist)
product_name: Intel(R) Arc(TM) A770 Graphics
pci_id: 0x56A0
ip_version: 12.55.8
integrated: false
tiles: 1
memory: 15473 MiB
max_allocation: 4194296 KiB  # 4 GiB less 8 KiB
local_memory: 64 KiB
slices: 1  # estimate, as on the Flex 170
subslices_per_slice: 32
eus_per_subslice: 16
threads_per_eu: 8
simd_width: 8
sub_group_sizes: [8, 16, 32]
default_sub_group_size: 32
narrow_shuffles: true
matrix_columns: 8
images: true
clock_mhz: 2400  # estimate
timer_resolution_ns: 52  # estimate
compute_engines: 1
copy_engines: 1
link_copy_engines: 0
copy_fill_pattern: 16  # estimate
fp64: false
ecc: false
on_demand_paging: false
shared_system_memory: false
host_bandwidth: 20 GB/s  # estimate for PCIe 4 x16
memory_bandwidth: 560 GB/s  # estimate
pcie_generation: 4
pcie_width: 16
memory_type: gddr6
max_group_size: 1024
timestamp_bits: 36
kernel_timestamp_bits: 32
max_compute_engines: 4  # estimate
ccs_by_card: false
flat_hierarchy: false
host_atomics: false
checks_atomics: false
wide_offsets: false
converts_pool_events: false
relaxed_ordering: false
deferred_backing: false
graphs: false
mutable_commands: shape
cpu_copy_to_device: 4 MiB
cpu_copy_from_device: 1 KiB
