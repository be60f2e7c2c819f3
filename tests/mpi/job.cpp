// An MPI program that communicates straight from device memory. Each argument names a section, or a planted fault.

#include "tests/mpi/gpu.h"

#include <mpi.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace {

/// MPI picks its path by size: through the host for short messages, through IPC handles for long ones.
constexpr int longMessage = 1 << 18;
constexpr int lengths[] = {16, 1 << 13, longMessage};

int rank = 0, ranks = 0, wrong = 0;

int next() {
  return (rank + 1) % ranks;
}

int previous() {
  return (rank + ranks - 1) % ranks;
}

int valueOf(int owner, int index) {
  return 100'000 * (owner + 1) + index % 9973;
}

/// Device memory that starts with the rank's values.
struct Array {
  explicit Array(int length) : count(static_cast<size_t>(length)), values(gpu::allocate(count)) {
    std::vector<int> mine(count);
    for (size_t i = 0; i < count; ++i)
      mine[i] = valueOf(rank, static_cast<int>(i));
    gpu::copy(values, mine.data(), count);
    gpu::wait();
  }
  ~Array() { release(); }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  void release() {
    if (values)
      gpu::release(values);
    values = nullptr;
  }

  void expect(const std::function<int(int)>& expected) const {
    std::vector<int> seen(count);
    gpu::copy(seen.data(), values, count);
    gpu::wait();
    for (size_t i = 0; i < count; ++i)
      wrong += seen[i] != expected(static_cast<int>(i)) ? 1 : 0;
  }

  size_t count;
  int* values;
};

void passOn(const Array& mine, const Array& received, int length) {
  MPI_Sendrecv(mine.values, length, MPI_INT, next(), 0, received.values, length, MPI_INT, previous(), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

MPI_Win openWindow(int* start, int length) {
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(start, MPI_Aint{length} * MPI_Aint{sizeof(int)}, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  return window;
}

void exchange(int length) {
  const Array mine(length), received(length);
  passOn(mine, received, length);
  received.expect([](int i) { return valueOf(previous(), i); });
  // The same buffers again, now that MPI may have their handles cached.
  gpu::fill(mine.values, rank, mine.count);
  gpu::wait();
  passOn(mine, received, length);
  received.expect([](int) { return previous(); });
}

void allreduce(int length) {
  const Array mine(length), sums(length);
  MPI_Allreduce(mine.values, sums.values, length, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  sums.expect([](int i) { return (valueOf(0, i) + valueOf(ranks - 1, i)) * ranks / 2; });
}

void alltoall(int length) {
  const Array mine(length * ranks), received(length * ranks);
  MPI_Alltoall(mine.values, length, MPI_INT, received.values, length, MPI_INT, MPI_COMM_WORLD);
  received.expect([&](int i) { return valueOf(i / length, rank * length + i % length); });
}

void nonBlocking(int length) {
  const Array mine(length), fromPrevious(length), fromNext(length), broadcast(length), unrelated(length);
  MPI_Request requests[5];
  MPI_Irecv(fromPrevious.values, length, MPI_INT, previous(), 1, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(fromNext.values, length, MPI_INT, next(), 2, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(mine.values, length, MPI_INT, next(), 1, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(mine.values, length, MPI_INT, previous(), 2, MPI_COMM_WORLD, &requests[3]);
  MPI_Ibcast(broadcast.values, length, MPI_INT, 0, MPI_COMM_WORLD, &requests[4]);
  gpu::fill(unrelated.values, 7, unrelated.count);
  MPI_Status statuses[5];
  MPI_Waitall(5, requests, statuses);
  fromPrevious.expect([](int i) { return valueOf(previous(), i); });
  fromNext.expect([](int i) { return valueOf(next(), i); });
  broadcast.expect([](int i) { return valueOf(0, i); });
  unrelated.expect([](int) { return 7; });
}

/// The window is the second half of an allocation.
void windows(int length) {
  const Array mine(length), exposed(2 * length), fetched(length);
  MPI_Win window = openWindow(exposed.values + length, length);
  MPI_Put(mine.values, length, MPI_INT, next(), 0, length, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Get(fetched.values, length, MPI_INT, next(), 0, length, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  exposed.expect([&](int i) { return i < length ? valueOf(rank, i) : valueOf(previous(), i - length); });
  fetched.expect([](int i) { return valueOf(rank, i); });
}

void sendBeforeWait() {
  const Array mine(longMessage), received(longMessage);
  gpu::fill(mine.values, rank, mine.count);
  passOn(mine, received, longMessage);
  gpu::wait();
}

void receiveTooMuch() {
  const Array mine(2 * longMessage), received(longMessage);
  passOn(mine, received, 2 * longMessage);
}

void putIntoFreedWindow() {
  const Array mine(longMessage);
  Array exposed(longMessage);
  MPI_Win window = openWindow(exposed.values, longMessage);
  if (rank == 0)
    exposed.release();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Put(mine.values, longMessage, MPI_INT, next(), 0, longMessage, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

} // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(int)> sections = {{"exchange", exchange},
                                                         {"allreduce", allreduce},
                                                         {"alltoall", alltoall},
                                                         {"non-blocking", nonBlocking},
                                                         {"windows", windows}};
  const std::map<std::string, void (*)()> faults = {{"send-before-wait", sendBeforeWait},
                                                    {"receive-too-much", receiveTooMuch},
                                                    {"put-into-freed-window", putIntoFreedWindow}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  gpu::open(rank);
  for (int i = 1; i < argc; ++i) {
    if (const auto fault = faults.find(argv[i]); fault != faults.end())
      fault->second();
    else
      for (const int length : lengths)
        sections.at(argv[i])(length);
  }
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("%d ranks, %d wrong values\n", ranks, wrong);
  MPI_Finalize();
  gpu::close();
  return wrong == 0 ? 0 : 1;
}
