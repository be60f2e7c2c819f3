# Arc Pro B60, 24 GB (Battlemage), with ECC off
product_name: Intel(R) Arc(TM) Pro B60 Graphics
pci_id: 0xE211
ip_version: 20.1.0
integrated: false
tiles: 1
memory: 23256 MiB  # computed: 95% of 24480 MiB
local_memory: 128 KiB
slices: 5  # the split of the 160 EUs is an estimate
subslices_per_slice: 4
eus_per_subslice: 8
threads_per_eu: 8
simd_width: 16
sub_group_sizes: [16, 32]
default_sub_group_size: 32  # estimate
narrow_shuffles: false  # estimate
matrix_columns: 16
images: true
clock_mhz: 2400
timer_resolution_ns: 52  # estimate
compute_engines: 1
copy_engines: 1  # estimate
link_copy_engines: 0
copy_fill_pattern: 1  # estimate
fp64: true
ecc: false
on_demand_paging: true
shared_system_memory: false  # true with a recent enough Linux kernel
host_bandwidth: 28 GB/s  # estimate for PCIe 5 x8
memory_bandwidth: 456 GB/s  # estimate
pcie_generation: 5
pcie_width: 8
memory_type: gddr6
max_group_size: 1024
timestamp_bits: 64
kernel_timestamp_bits: 64
max_compute_engines: 2  # estimate
ccs_by_card: false
flat_hierarchy: false
host_atomics: true
checks_atomics: true
wide_offsets: true
converts_pool_events: true
relaxed_ordering: false
deferred_backing: false
graphs: true
mutable_commands: all
cpu_copy_to_device: 0 B
cpu_copy_from_device: 0 B
from_release:
  26.09: {deferred_backing: true}
  # The driver leaves compressed memory to the GPU. No simulated memory is compressed.
  26.18: {cpu_copy_to_device: 4 MiB, cpu_copy_from_device: 1 KiB}
  26.31: {cpu_copy_to_device: 10 MiB, cpu_copy_from_device: 64 KiB}
