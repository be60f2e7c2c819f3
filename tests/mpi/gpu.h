#pragma once

#include <cstddef>

/// The rank's GPU, with one in-order queue. gpu_level_zero.cpp and gpu_sycl.cpp each implement it.
namespace gpu {

/// Takes the device at this position, counting round; a launcher's mask may leave only one.
void open(int position);
void close();

int* allocate(size_t count);
void release(int* values);

/// These two only queue the work.
void fill(int* values, int value, size_t count);
void copy(int* target, const int* source, size_t count);
void wait();

} // namespace gpu
