#!/bin/bash
# idioms.sh [BUILD [SEEDS [FIRST]]]: the differential test of tests/sycl/idioms with 20 fresh seeds. A program that fails
# is kept, with its source.
set -u

build=${1:-build} seeds=${2:-20} first=${3:-$(date +%s)}
folder=$build/tests/sycl
if [[ ! -x $folder/idioms_O2 ]]; then
  echo "skipped: the SYCL programs were not built, as DPC++ is not installed"
  exit 0
fi
oneapi=$(<"$folder/oneapi_path")
failures=0

for ((seed = first; seed < first + seeds; ++seed)); do
  for level in -O0 -O2; do
    program=$folder/idioms_$seed$level
    if output=$({ tests/sycl/idioms/build.sh "$oneapi" "$folder" "$seed" $level "$program" &&
      ZESIM_KERNEL_CACHE=off "$build/bin/zesim" run -t max1100x4 --timeout 600 -- "$program"; } 2>&1); then
      rm "$program" "$program.cpp"
    else
      printf 'FAILED: %s\n%s\n' "$program" "$output"
      failures=$((failures + 1))
    fi
  done
done

echo "$failures of $((2 * seeds)) programs failed, from seed $first"
((failures == 0))
