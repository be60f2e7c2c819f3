#!/bin/bash
# no_false_alarms.sh [BUILD [SEEDS]]: the SYCL programs give right results and no finding under --strict, on Intel's two
# adapters and on zesim's, under every schedule, with 20 seeds each.
set -u

build=${1:-build} seeds=${2:-20}
programs=$build/tests/sycl
if [[ ! -x $programs/corpus ]]; then
  echo "skipped: the SYCL programs were not built, as DPC++ is not installed"
  exit 0
fi
export ZESIM_KERNEL_CACHE=$programs/kernel-cache
runs=0 failures=0

# check ADAPTER SCHEDULE SEED PROGRAM [SECTION...]
check() {
  local options=(--schedule "$2" --seed "$3" --strict --fail-on warning --timeout 600) use_v2=0 output
  [[ $1 != v2 ]] || use_v2=1
  [[ $1 != zesim ]] || options+=(--adapter)
  runs=$((runs + 1))
  if ! output=$(SYCL_UR_USE_LEVEL_ZERO_V2=$use_v2 "$build/bin/zesim" run -t dual-dgpu "${options[@]}" -- \
    "$programs/$4" "${@:5}" 2>&1); then
    printf 'FAILED: %s\n%s\n' "$*" "$output"
    failures=$((failures + 1))
  fi
}

for adapter in v1 v2 zesim; do
  # Intel's v2 adapter has a real race in the tour's section `shared`: see docs/intel-adapters.md.
  tour=(tour)
  [[ $adapter != v2 ]] || tour+=(peer alloc inorder outoforder buffer kernel usmfill)
  for schedule in late eager random; do
    for ((seed = 1; seed <= seeds; ++seed)); do
      check $adapter $schedule $seed "${tour[@]}"
      for program in corpus corpus_debug device_globals; do
        check $adapter $schedule $seed $program
      done
    done
  done
done

echo "$failures of $runs runs failed"
((failures == 0))
