// Mistakes inside a kernel. Each is made only if `faulty`; otherwise the kernel is its innocent twin. All are launched as
// two work-groups of 64. `host` is 256 zeros, and `device` as many words that nothing has written.

#define KERNEL(name)                                                                                                   \
  __attribute__((intel_reqd_sub_group_size(16))) kernel void name(global uint* host, global uint* device, uint faulty)
#define LID get_local_id(0)
#define GID get_global_id(0)
#define ATOMIC(word) ((volatile global atomic_uint*)&(word))

// Divergence

KERNEL(sub_group_returns_before_barrier) {
  if (faulty ? LID >= 48 : get_group_id(0) == 1)
    return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  host[GID] = 1;
}

KERNEL(lane_returns_before_barrier) {
  if (faulty && LID == 5)
    return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (LID == 6)
    return;
  host[GID] = 1;
}

KERNEL(counts_of_barriers_differ) {
  for (uint turn = 0; turn < 2 + faulty * (LID / 32); ++turn)
    barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(group_sum_of_some) {
  if (!faulty || LID < 32)
    host[GID] = work_group_reduce_add(1);
}

KERNEL(sub_group_sum_of_some) {
  if (LID < 16 + faulty)
    host[GID] = sub_group_reduce_add(1);
}

// Bounds

KERNEL(stage1) {
  host[GID + 200 * faulty] = 1;
}

KERNEL(stage2) {
  host[GID + 200 * faulty] = 2;
}

KERNEL(one_private_row_too_long) {
  uint row[8] = {0};
  for (uint i = 0; i < 8 + (LID == 3 ? faulty : 0); ++i)
    row[i] = host[128 + i] + i;
  host[GID] = row[host[128] + LID % 8];
}

KERNEL(private_index_below_zero) {
  uint row[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  row[host[128]] = 9;
  host[GID] = row[(int)host[128] - (LID == 3 ? (int)faulty : 0)];
}

// Races

KERNEL(neighbour_in_local_memory) {
  local uint tile[64];
  tile[LID] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  tile[LID] = LID + 1;
  if (!faulty)
    barrier(CLK_LOCAL_MEM_FENCE);
  host[GID] = tile[LID ^ 1];
}

KERNEL(shuffle_for_the_group) {
  local uint tile[64];
  tile[LID] = LID;
  barrier(CLK_LOCAL_MEM_FENCE);
  tile[LID] = sub_group_shuffle(tile[LID ^ (faulty ? 16 : 1)] + 1, get_sub_group_local_id() ^ 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  host[GID] = tile[63 - LID];
}

KERNEL(vote_for_the_group) {
  local uint tile[64];
  tile[LID] = LID;
  barrier(CLK_LOCAL_MEM_FENCE);
  tile[LID] = sub_group_ballot(tile[LID ^ (faulty ? 16 : 1)] > 8).x;
  barrier(CLK_LOCAL_MEM_FENCE);
  host[GID] = tile[63 - LID];
}

KERNEL(neighbour_after_many_shuffles) {
  local uint tile[64];
  tile[LID] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  for (uint turn = 0; turn < 4200; ++turn)
    sum += sub_group_shuffle(tile[turn % 64], turn % 16);
  barrier(CLK_LOCAL_MEM_FENCE);
  tile[LID] = sum + LID;
  if (!faulty)
    barrier(CLK_LOCAL_MEM_FENCE);
  host[GID] = tile[63 - LID];
}

KERNEL(guess_before_an_atomic) {
  local uint best;
  if (LID == 0)
    best = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint seen = best;
  if (host[255] + LID % 2 == 0 && LID > seen)
    atomic_max(&best, (uint)LID);
  if (faulty && LID == 63)
    best = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  host[GID] = best;
}

// In the next three, an optimiser makes every work-item load a word that the source reads only under a condition.

KERNEL(word_kept_in_a_register) {
  local uint found[2];
  if (LID == 0)
    found[0] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = LID; i < 128 + host[255]; i += 64)
    if (i == 40 || i == 200 - 199 * faulty)
      found[0] |= 1 << (i % 32);
  barrier(CLK_LOCAL_MEM_FENCE);
  host[GID] = found[host[255]];
}

KERNEL(word_chosen_by_a_condition) {
  local uint total[2];
  if (LID < 2)
    total[LID] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (LID == 40)
    total[host[255]] = 7;
  host[GID] = LID == (faulty ? 1 : 40) ? total[0] : 0;
}

KERNEL(word_read_ahead_of_a_loop) {
  local uint total[2];
  if (LID < 2)
    total[LID] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (LID == 40)
    total[host[255]] = 7;
  for (uint i = LID; i < 128 + host[255]; i += 64)
    if (i == (faulty ? 1 : 40))
      host[get_group_id(0)] = total[0] * 3;
}

KERNEL(tile_refilled_early) {
  local uint tile[64];
  for (uint turn = 0; turn < 2; ++turn) {
    tile[LID] = LID + turn;
    barrier(CLK_LOCAL_MEM_FENCE);
    host[GID] += tile[63 - LID];
    if (!faulty)
      barrier(CLK_LOCAL_MEM_FENCE);
  }
}

KERNEL(local_fence_for_global_memory) {
  host[128 + GID] = LID + 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!faulty)
    barrier(CLK_GLOBAL_MEM_FENCE);
  host[GID] = host[128 + (GID ^ 32)];
}

KERNEL(sub_group_barrier_for_the_group) {
  host[128 + GID] = LID + 1;
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  host[GID] = host[128 + (GID ^ (faulty ? 16 : 8))];
}

KERNEL(values_differ) {
  host[get_group_id(0)] = 1 + faulty * LID;
}

KERNEL(bytes_of_one_word) {
  ((global uchar*)host)[GID >> faulty] = GID;
}

KERNEL(plain_read_beside_atomics) {
  atomic_inc(&host[128 + get_group_id(0)]);
  if (!faulty)
    barrier(CLK_GLOBAL_MEM_FENCE);
  host[GID] = host[128 + get_group_id(0)];
}

KERNEL(counter_cleared_late) {
  if (LID == 0)
    host[get_group_id(0)] = 100;
  if (!faulty)
    barrier(CLK_GLOBAL_MEM_FENCE);
  atomic_inc(&host[get_group_id(0)]);
}

KERNEL(winner_reads_its_swap) {
  if ((atomic_cmpxchg(&host[128 + 2 * faulty + get_group_id(0)], 0, LID + 1) == 0) != faulty)
    host[GID] = host[128 + 2 * faulty + get_group_id(0)];
}

KERNEL(copy_before_barrier) {
  local uint tile[64];
  tile[LID] = LID;
  if (!faulty)
    barrier(CLK_LOCAL_MEM_FENCE);
  event_t copied = async_work_group_copy(host + 64 * get_group_id(0), tile, 64, 0);
  wait_group_events(1, &copied);
}

KERNEL(last_group_adds_up) {
  if (LID != 0)
    return;
  host[get_group_id(0)] = 7;
  const uint before = faulty ? atomic_fetch_add_explicit(ATOMIC(host[2]), 1, memory_order_relaxed, memory_scope_device)
                             : atomic_fetch_add_explicit(ATOMIC(host[2]), 1, memory_order_acq_rel, memory_scope_device);
  if (before == 1)
    host[3] = host[0] + host[1];
}

KERNEL(fences_around_a_relaxed_counter) {
  if (LID != 0)
    return;
  host[get_group_id(0)] = 7;
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
  if (atomic_fetch_add_explicit(ATOMIC(host[2]), 1, memory_order_relaxed, memory_scope_device) != 1)
    return;
  if (!faulty)
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
  host[3] = host[0] + host[1];
}

// Uninitialised values

KERNEL(branch_on_device_memory) {
  if (!faulty)
    device[GID] = host[128];
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (device[GID] == 5)
    atomic_inc(host);
}

KERNEL(address_from_local_memory) {
  local uint places[64];
  if (LID < 64 - faulty)
    places[LID] = LID;
  barrier(CLK_LOCAL_MEM_FENCE);
  host[GID] = host[128 + places[63 - LID] % 64];
}

KERNEL(private_element_unset) {
  uint row[8];
  for (uint i = 0; i < 8 - faulty; ++i)
    row[i] = host[128 + i];
  host[GID] = 3 * row[LID % 8];
}

KERNEL(shuffle_from_absent_lane) {
  host[GID] = 3 * sub_group_shuffle((uint)LID, get_sub_group_local_id() + (faulty ? 1 : 0));
}

KERNEL(moved_or_computed) {
  host[GID] = device[GID];
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (faulty)
    host[GID] = device[GID] + 1;
}

KERNEL(bit_set_in_an_unset_word) {
  device[GID] |= 4;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (device[GID ^ 1] & (4 << faulty))
    atomic_inc(host);
}

KERNEL(computed_and_dropped) {
  local uint scratch[128];
  scratch[LID] = LID;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint sum = scratch[LID] + scratch[LID + 1];
  host[GID] = LID < 63 + faulty ? sum : 0;
}

// Innocent until the host reads the sum.

KERNEL(adds_to_device_memory) {
  atomic_add(device, 1);
}
