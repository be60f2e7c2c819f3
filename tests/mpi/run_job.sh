#!/bin/bash
# run_job.sh BUILD MACHINE RANKS STATUS PATTERN PROGRAM...: runs an MPI job under zesim, and passes if it ends with STATUS
# and its output matches PATTERN. ZESIM_OPTIONS adds to the options. It exits with 77 where it cannot run the job.
set -u

build=$1 machine=$2 ranks=$3 status=$4 pattern=$5
shift 5
# shellcheck source=/dev/null # the build writes it
source "$build/tests/mpi/environment.sh"

# mpiexec listens on every interface, so it gets a network that has only loopback.
# shellcheck disable=SC2016 # for the inner shell
offline=(unshare --map-root-user --net sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' -)
if ! "${offline[@]}" true; then
  echo "skipped: cannot make a network namespace for mpiexec"
  exit 77
fi

read -ra options <<<"${ZESIM_OPTIONS:-}"
exec "$(dirname "$0")/../sycl/expect.sh" "$status" "$pattern" "${offline[@]}" \
  "$build/bin/zesim" run -t "$machine" --timeout 250 "${options[@]}" -- \
  "$I_MPI_ROOT/bin/mpiexec" -bootstrap fork -hosts localhost -n "$ranks" "$@"
