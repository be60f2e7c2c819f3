#!/bin/bash
# mpi.sh [BUILD]: Intel MPI moves the right data with no error, from Level Zero and from SYCL, and planted faults are
# named.
set -u

build=$(realpath "${1:-build}")
if [[ ! -x $build/tests/mpi/mpi_job ]]; then
  echo "skipped: Intel MPI is not installed"
  exit 0
fi
cmake --build "$build" --target mpi_on_sycl || exit
runs=0 failures=0

# check MACHINE RANKS STATUS PATTERN COMMAND...
check() {
  local output status=0
  output=$("$(dirname "$0")/../mpi/run_job.sh" "$build" "$@" 2>&1) || status=$?
  if ((status == 77)); then
    echo "$output"
    exit 0
  fi
  runs=$((runs + 1))
  if ((status != 0)); then
    printf 'FAILED: %s %s\n%s\n' "${ZESIM_OPTIONS:-}" "$*" "$output"
    failures=$((failures + 1))
  fi
}

sections=(exchange allreduce alltoall non-blocking windows)
level_zero=$build/tests/mpi/mpi_job sycl=$build/tests/mpi/mpi_sycl_job
# shellcheck disable=SC2016 # for each rank's shell
masked=(sh -c 'ZE_AFFINITY_MASK=$MPI_LOCALRANKID exec "$@"' -)

for machine in aurora max1100x4; do
  for program in "$level_zero" "$sycl"; do
    for options in "" "--schedule eager" "--schedule random --seed 1 --kernel-races"; do
      ZESIM_OPTIONS=$options check $machine 4 0 "4 ranks, 0 wrong" "$program" "${sections[@]}"
    done
    check $machine 4 0 "4 ranks, 0 wrong" "${masked[@]}" "$program" "${sections[@]}"
    check $machine 2 66 'error.race.*rank [01], pid' "$program" send-before-wait
    ZESIM_OPTIONS=--no-pooling check $machine 2 66 'error.use-after-free.*putIntoFreedWindow.*rank 1, pid' \
      "$program" put-into-freed-window
  done
  check $machine 3 66 'error.out-of-bounds.*passOn.*rank [0-2], pid' "$level_zero" receive-too-much
  I_MPI_OFFLOAD=0 check $machine 2 66 'error.host-access.*passOn' "$level_zero" exchange
  check $machine 3 0 '3 processes crowd gpu0' env ZE_AFFINITY_MASK=0 "$level_zero" exchange
done
ZESIM_OPTIONS=--adapter check max1100x4 4 0 "4 ranks, 0 wrong" "$sycl" "${sections[@]}"
check aurora 12 0 "12 ranks, 0 wrong" "${masked[@]}" "$level_zero" exchange allreduce
check dual-dgpu-no-p2p 2 66 'error.peer-unreachable' "$level_zero" exchange
I_MPI_OFFLOAD_IPC=0 check dual-dgpu-no-p2p 2 0 "2 ranks, 0 wrong" "$level_zero" exchange

echo "$failures of $runs runs failed"
((failures == 0))
