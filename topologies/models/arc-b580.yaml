# Arc B580, 12 GB (Battlemage)
product_name: Intel(R) Arc(TM) B580 Graphics
pci_id: 0xE20B
ip_version: 20.1.0
integrated: false
tiles: 1
memory: 11605 MiB
local_memory: 128 KiB
slices: 5  # the split of the 160 EUs is an estimate
subslices_per_slice: 4
eus_per_subslice: 8
threads_per_eu: 8
simd_width: 16
sub_group_sizes: [16, 32]
clock_mhz: 2850
timer_resolution_ns: 52  # estimate
compute_engines: 1
copy_engines: 1  # estimate
link_copy_engines: 0
copy_fill_pattern: 1  # estimate
fp64: true
ecc: false
on_demand_paging: true
shared_system_memory: false  # true with a recent enough Linux kernel
host_bandwidth: 13 GB/s  # estimate for PCIe 4 x8
memory_bandwidth: 456 GB/s  # estimate
