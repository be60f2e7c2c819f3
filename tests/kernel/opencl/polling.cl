// Loops with atomics. In the kernels named wait_*, each work-item waits in a way of its own until words[0] says that all
// have arrived, and then adds one to words[1].

#define WAITER(name)                                                                                                   \
  static void name(global uint* words, uint all, local uint* shared);                                                  \
  kernel void wait_##name(global uint* words) {                                                                        \
    local uint shared;                                                                                                 \
    atomic_inc(&words[0]);                                                                                             \
    name(words, get_global_size(0), &shared);                                                                          \
    if (atomic_or(&words[0], 0) == get_global_size(0))                                                                 \
      atomic_inc(&words[1]);                                                                                           \
  }                                                                                                                    \
  static void name(global uint* words, uint all, local uint* shared)

WAITER(with_a_time_out) {
  for (uint turn = 0; turn < 100000000 && atomic_or(words, 0) != all; ++turn) {
  }
}

WAITER(counting_only_sometimes) {
  for (uint turn = 0; turn < 3;)
    if (atomic_or(words, 0) == all)
      turn += atomic_inc(&words[2]) > all ? 1 : 2;
}

WAITER(behind_a_branch) {
  for (uint turn = 0;; ++turn) {
    if (atomic_or(words, 0) == all) {
      atomic_inc(&words[2]);
      if (turn % 4 == 3)
        break;
    }
  }
}

WAITER(through_local_memory) {
  for (uint turn = 0; turn < 100000000; ++turn) {
    if (get_local_id(0) == 0)
      *shared = atomic_or(words, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint seen = *shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (seen == all)
      break;
  }
}

WAITER(through_a_private_array) {
  uint seen[4] = {0};
  for (uint turn = 0; turn < 100000000 && seen[turn % 4] != all; ++turn)
    seen[(turn + all + 1) % 4] = atomic_or(words, 0);
}

WAITER(through_a_vote) {
  for (uint turn = 0; turn < 100000000 && work_group_any(atomic_or(words, 0) != all); ++turn) {
  }
}

WAITER(changing_memory) {
  while (atomic_or(words, 0) != all)
    atomic_inc(&words[2]);
}

WAITER(swapping) {
  while (atomic_cmpxchg(words, all, all) != all) {
  }
}

/// The tickets of a work-item's turns show who ran between them.
kernel void append(global uint* tickets, global uint* next, global const uint* turns) {
  for (uint turn = 0; turn < *turns; ++turn)
    tickets[2 * get_global_id(0) + turn] = atomic_inc(next);
}

/// The same, after a sum that is far more work than the loop that adds it to words[1].
kernel void add_by_swapping(global uint* tickets, global uint* words, global const uint* turns) {
  uint sum = 0;
  for (uint turn = 0; turn < *turns; ++turn) {
    tickets[2 * get_global_id(0) + turn] = atomic_inc(words);
    for (uint step = 0; step < *turns; ++step)
      sum += turns[step];
  }
  uint expected, seen = 0;
  do {
    expected = seen;
    seen = atomic_cmpxchg(&words[1], expected, expected + sum);
  } while (seen != expected);
}

/// A loop that looks as if it might wait, and does not. words[1] gets the most work-groups that were alive at once.
kernel void long_loop(global uint* words) {
  if (get_local_id(0) == 0)
    atomic_max(&words[1], atomic_inc(&words[0]) + 1);
  for (uint turn = 0; turn < 40 && atomic_or(&words[2], 0) == 0; ++turn) {
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    atomic_dec(&words[0]);
}
