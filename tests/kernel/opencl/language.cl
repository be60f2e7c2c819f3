#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define SUB_GROUPS(size) __attribute__((intel_reqd_sub_group_size(size)))

kernel void ids(global uint* out) {
  out[get_global_linear_id()] = get_global_id(0) + 100 * get_global_id(1) + 10000 * get_global_id(2) +
                                1000000 * (get_local_linear_id() + get_work_dim());
}

kernel void tree_sum(global uint* out, local uint* partial) {
  const uint id = get_local_id(0);
  partial[id] = get_global_id(0);
  for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < half_size)
      partial[id] += partial[id + half_size];
  }
  if (id == 0)
    out[get_group_id(0)] = partial[0];
}

/// Each work-item keeps an array across a barrier, and indexes it with what its neighbour left.
kernel void private_array(global uint* out) {
  local uint left[40];
  const uint id = get_local_id(0);
  uint squares[8];
  for (uint i = 0; i < 8; ++i)
    squares[i] = id + i * i;
  left[id] = id % 8;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = squares[left[(id + 1) % 40]];
}

kernel void work_group(global uint* out) {
  const uint id = get_local_linear_id();
  out[4 * id] = work_group_reduce_add(id);
  out[4 * id + 1] = work_group_scan_exclusive_max((float)id) == (id == 0 ? -INFINITY : id - 1);
  out[4 * id + 2] = work_group_broadcast(id, 1, 2);
  out[4 * id + 3] = work_group_any(id == 7) + 2 * work_group_all(id != 7);
}

static void sub_group(global uint* out) {
  const uint id = get_local_linear_id(), lane = get_sub_group_local_id();
  out += 6 * id;
  out[0] = get_sub_group_id() * 100 + get_sub_group_size();
  out[1] = sub_group_scan_inclusive_add(1U);
  out[2] = sub_group_broadcast(id, 1);
  if (lane % 3 == 0)
    out[3] = sub_group_ballot(1).x;
  else
    out[3] = sub_group_non_uniform_reduce_min(id);
  if (get_sub_group_id() == 1)
    out[4] = sub_group_shuffle_xor(id, 1);
  uint turns = 0;
  for (uint i = 0; i <= lane % 4; ++i) // lanes leave one after another
    turns += sub_group_ballot_bit_count(sub_group_ballot(1));
  out[5] = turns;
}
SUB_GROUPS(8) kernel void sub_group_8(global uint* out) { sub_group(out); }
SUB_GROUPS(16) kernel void sub_group_16(global uint* out) { sub_group(out); }
SUB_GROUPS(32) kernel void sub_group_32(global uint* out) { sub_group(out); }

kernel void atomics(global uint* out) {
  local uint count;
  if (get_local_id(0) == 0)
    count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&count);
  atomic_max(&out[1], (uint)get_global_id(0));
  atomic_xor(&out[2], 1U << get_global_id(0) % 3);
  while (atomic_cmpxchg(&out[3], 0, 1) != 0) { // a lock that guards a plain counter
  }
  ++*(volatile global uint*)&out[4];
  atomic_xchg(&out[3], 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    atomic_add(&out[0], count);
}

typedef struct {
  char tag;
  float3 position;
  short weights[3];
} Particle;

constant uint primes[] = {2, 3, 5, 7};

kernel void structures(global float* out, Particle particle, global Particle* copies) {
  const uint id = get_global_id(0);
  particle.weights[id % 3] += primes[id % 4];
  copies[id] = particle;
  out[id] = particle.tag + dot(particle.position, (float3)(1, 10, 100)) + particle.weights[0];
}

kernel void vectors(global float* out, global const float* in, global half* halves) {
  const float4 v = vload4(0, in);
  vstore4(shuffle(v, (uint4)(3, 2, 1, 0)) + select((float4)0, (float4)10, v > 2.5f), 0, out);
  vstore3(cross(v.xyz, (float3)(0, 0, 1)), 0, out + 4);
  out[7] = length(v.zw);
  vstore2(normalize(v.zw * 0x1p100f) * 5, 4, out);
  vstore_half4_rtp(v + 0.0001f, 0, halves);
  out[10] = vload_half(0, halves);
  out[11] = as_ushort2(convert_uchar4_sat(v * 100)).y;
  out[12] = smoothstep(0.0f, 2.0f, v.x) + mix(v.x, v.z, 0.5f) + distance(v.xy, v.xy + (float2)(6, 8));
}

static uint space_of(uint* pointer) { return (to_global(pointer) != NULL) + 2 * (to_local(pointer) != NULL) + 4 * (to_private(pointer) != NULL); }

kernel void spaces(global uint* out) {
  local uint shared[8];
  uint own = 0;
  uint* const pointers[] = {out, shared, &own};
  event_t copied = async_work_group_strided_copy(shared, out + 8, 8, 2, 0);
  wait_group_events(1, &copied);
  const uint id = get_local_id(0);
  out[id] = space_of(pointers[id % 3]) + 10 * shared[id];
}

kernel void print(void) {
  const int id = get_global_id(0);
  printf("%d|%-4u|%#x|%5.2f|%s|%c|%v2hld|%ld|%%\n", -id, id, 255, 1.5f, "text", 'a' + id, (int2)(id, 9), -5000000000L);
}
