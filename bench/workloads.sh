#!/usr/bin/env bash
# Times the SYCL workloads through zesim's adapter and on Intel's OpenCL CPU runtime, and compares their results.
# Usage: workloads.sh ZESIM PROGRAM ONEAPI [WORKLOAD...]
set -euo pipefail
zesim=$1 program=$2 oneapi=$3
shift 3
names=("$@")

ours() { ZE_AFFINITY_MASK=0 "$zesim" run -t max1100x4 --adapter "$@" -- "$program" "${names[@]}"; }
peer() { ONEAPI_DEVICE_SELECTOR=opencl:cpu OCL_ICD_VENDORS=$oneapi/etc/OpenCL/vendors "$program" "${names[@]}"; }

# table TITLE FIRST SECOND: compares two outputs of the program. Sums of floats differ a little with their order.
table() {
  printf '\n%s\n' "$1"
  paste -d' ' <(echo "$2") <(echo "$3") | awk '
    ($3 - $6) ^ 2 > ($6 / 1000) ^ 2 { print $1 ": the results differ, " $3 " against " $6; wrong = 1 }
    { ratio = $2 / $5; logs += log(ratio); worst = ratio > worst ? ratio : worst
      printf "  %-22s %9.2f ms %9.2f ms %7.2f\n", $1, $2, $5, ratio }
    END { printf "  geometric mean %.2f, worst %.2f\n", exp(logs / NR), worst; exit wrong }'
}

default=$(ours)
table "zesim against Intel's OpenCL CPU runtime (goal: a mean of 1, and none above 2)" "$default" "$(peer)"
table "First runs, with no cache (goal: 1)" "$(RUNS=0 ZESIM_KERNEL_CACHE=off ours)" "$(RUNS=0 peer)"
table "--strict against a default run (goal: a mean of 10)" "$(ours --strict)" "$default"
