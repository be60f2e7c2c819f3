# The integrated GPU of Core Ultra V (Lunar Lake) processors
product_name: Intel(R) Arc(TM) Graphics
pci_id: 0x64A0
ip_version: 20.4.4
integrated: true
tiles: 1
memory: 30352 MiB  # estimate: 94% of the host's RAM less 450 MiB, for a host of 32 GiB
local_memory: 128 KiB
slices: 2  # this count and the next two are estimates
subslices_per_slice: 4
eus_per_subslice: 8
threads_per_eu: 8
simd_width: 16
sub_group_sizes: [16, 32]
default_sub_group_size: 32  # estimate
narrow_shuffles: false  # estimate
matrix_columns: 16
images: true
clock_mhz: 1950  # estimate
timer_resolution_ns: 52  # estimate
compute_engines: 1
copy_engines: 1  # estimate
link_copy_engines: 0
copy_fill_pattern: 1  # estimate
fp64: true
ecc: false
on_demand_paging: true
shared_system_memory: false
host_bandwidth: 50 GB/s  # estimate
memory_bandwidth: 100 GB/s  # estimate
pcie_generation: 0
pcie_width: 0
memory_type: ddr5
max_group_size: 1024
timestamp_bits: 64
kernel_timestamp_bits: 64
max_compute_engines: 1
ccs_by_card: false
flat_hierarchy: false
host_atomics: true
checks_atomics: true
wide_offsets: true
converts_pool_events: false
relaxed_ordering: false
deferred_backing: false
graphs: true
mutable_commands: all
cpu_copy_to_device: 0 B
cpu_copy_from_device: 0 B
