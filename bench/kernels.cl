// Every kernel takes the same arguments, so that one host routine serves them all.

kernel void empty(global float* out, global const float* a, global const float* b, int n) {}

kernel void saxpy(global float* out, global const float* a, global const float* b, int n) {
  const size_t i = get_global_id(0);
  out[i] = 2.5f * a[i] + b[i];
}

kernel void stencil(global float* out, global const float* a, global const float* b, int n) {
  const int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
    out[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
}

kernel void mandelbrot(global float* out, global const float* a, global const float* b, int n) {
  const float cx = get_global_id(0) * 3.0f / n - 2, cy = get_global_id(1) * 3.0f / n - 1.5f;
  float x = 0, y = 0;
  int turns = 0;
  for (; turns < 256 && x * x + y * y < 4; ++turns) {
    const float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  out[get_global_id(1) * n + get_global_id(0)] = turns;
}

#define TILE 16

kernel void matmul(global float* out, global const float* a, global const float* b, int n) {
  local float left[TILE][TILE], right[TILE][TILE];
  const int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k)
      sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = sum;
}

kernel void tree_sum(global float* out, global const float* a, global const float* b, int n) {
  local float partial[256];
  const uint id = get_local_id(0);
  partial[id] = a[get_global_id(0)];
  for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step)
      partial[id] += partial[id + step];
  }
  if (id == 0)
    out[get_group_id(0)] = partial[0];
}
