#!/usr/bin/env bash
# Shows that the properties bite: `zesim fuzz` must catch every fault in mutants/, each applied to a scratch copy.
#
#   mutants.sh [NAME...]   build and hunt the mutants; needs a configured build/. SEED picks other cases.
#   mutants.sh --check     only check that every patch still applies
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly patches=tests/soak/mutants most_cases=1000 seed=${SEED:-1}

check_patches() {
  local patch status=0
  for patch in "$patches"/*.patch; do
    if ! patch --dry-run --quiet --force --fuzz=0 -p1 <"$patch"; then
      echo "$patch no longer applies"
      status=1
    fi
  done
  return $status
}

# hunt NAME: prints the mutant's row, or why it has none.
hunt() {
  local mutant=build/tests/bin/mutant_$1 out=$scratch/$1 status=0 number invariant cards steps scenario
  cmake --build build --target "mutant_$1" >"$out.log" 2>&1 || { cat "$out.log" && return 1; }
  "$mutant" fuzz --cases $most_cases --seed "$seed" --out "$out" >"$out.log" 2>&1 || status=$?
  ((status == 66)) || { echo "$1 survived $most_cases cases (exit status $status)" && return 1; }

  read -r number invariant < <(sed -nE 's/^case ([0-9]+) failed\[([a-z]+)\].*/\1 \2/p' "$out.log")
  read -r cards steps < <(sed -nE 's/^  shrunk to ([0-9]+) cards? and ([0-9]+) steps?:/\1 \2/p' "$out.log")
  printf '%-32s %5s  %-10s %5s %5s\n' "$1" "$number" "$invariant" "$cards" "$steps"

  scenario=$out/seed-$seed-case-$number.yaml
  status=0
  "$mutant" scenario "$scenario" >/dev/null 2>&1 || status=$?
  ((status == 66 || status > 128)) || { echo "  its scenario does not replay the failure" && return 1; }
  build/bin/zesim scenario "$scenario" >/dev/null || { echo "  its scenario fails on the real adapter too" && return 1; }
  if [[ $1 == swapped-* ]] && ((cards > 2 || steps > 3)); then
    echo "  it must shrink to two devices and at most three steps"
    return 1
  fi
}

if [[ ${1-} == --check ]]; then
  check_patches
  exit
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --build build --target zesim >/dev/null
targets=$(cmake --build build --target help)
names=("$@")
((${#names[@]} > 0)) || mapfile -t names < <(basename --suffix=.patch "$patches"/*.patch)

failed=0
printf '%-32s %5s  %-10s %5s %5s\n' mutant case invariant cards steps
for name in "${names[@]}"; do
  if [[ -f $patches/$name.patch && $targets != *"mutant_$name:"* ]]; then
    echo "$name skipped: this build has no Unified Runtime"
  else
    hunt "$name" || ((++failed))
  fi
done
echo "$failed of ${#names[@]} mutants were not caught as they should be"
((failed == 0))
