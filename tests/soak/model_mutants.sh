#!/usr/bin/env bash
# Shows that the oracle bites: its test must catch every fault in model_mutants/ among the programs that CI runs.
#
#   model_mutants.sh [NAME...]   build and hunt the mutants; needs a configured build/. SEED and CASES pick other programs.
#   model_mutants.sh --check     only check that every patch still applies
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly folder=tests/soak/model_mutants copy=build/tests/oracle/mutant.cpp log=build/tests/oracle/mutant.log

# mutate NAME OUTPUT: writes the patched copy of the mutant's one file.
mutate() {
  local patch=$folder/$1.patch
  patch --quiet --force --fuzz=0 --reject-file=- --output="$2" "$(sed -n 's|^--- a/||p' "$patch")" "$patch" && return
  echo "$patch no longer applies" >&2
  return 1
}

# hunt NAME: prints the mutant's row, or why it has none. A crash does not count, since it needs no oracle.
hunt() {
  mutate "$1" $copy || return
  cmake --build build --target oracle_mutant >$log 2>&1 || { cat $log && return 1; }
  build/tests/bin/oracle_mutant --gtest_filter='*AgreesUnderEverySchedule' >$log 2>&1 || true
  local number verdict
  number=$(sed -nE 's/^SEED=.* FIRST_CASE=([0-9]+) .*/\1/p' $log)
  verdict=$(sed -n 's/^ *\^ //p' $log)
  [[ -n $verdict ]] || { echo "$1 was not caught: $(tail -n 1 $log)" && return 1; }
  printf '%-32s %5s %5s  %.64s\n' "$1" "$number" "$(grep -cE '^ *[0-9]+  [a-z]' $log)" "$verdict"
}

mapfile -t names < <(basename --suffix=.patch $folder/*.patch)
failed=0
if [[ ${1-} == --check ]]; then
  for name in "${names[@]}"; do mutate "$name" - >/dev/null || ((++failed)); done
else
  (($# == 0)) || names=("$@")
  printf '%-32s %5s %5s  %s\n' mutant case steps verdict
  for name in "${names[@]}"; do hunt "$name" || ((++failed)); done
  echo "$failed of ${#names[@]} mutants were not caught"
fi
((failed == 0))
