#!/usr/bin/env bash
# Holds the scenarios of Intel's faults to their heads: each fails as it says on the adapters that it lists, and passes
# there under `--waive known`.
#
#   intel_faults.sh ZESIM PREFIX RELEASE ADAPTER
set -euo pipefail
readonly zesim=$1 subject="$3 $4" options=(--runtime "$2" --runtime-adapter "$4")

checked=0 failed=0
for file in "$(dirname "$0")"/../../topologies/scenarios/intel/*.yaml; do
  grep -q "^# Breaks .* on .*$subject" "$file" || continue
  # Threads are left to the soak: their faults come and go.
  [[ -n ${SOAK-} ]] || ! grep -q 'do: threads' "$file" || continue
  invariant=$(sed -nE 's/^# Breaks ([a-z]+) on .*/\1/p' "$file")
  ((++checked))
  status=0
  output=$("$zesim" scenario "${options[@]}" "$file" 2>&1) || status=$?
  if ((status != 66)) || [[ $output != *"failed[$invariant]"* ]]; then
    echo "$file should break $invariant: $output"
    ((++failed))
  elif ! output=$("$zesim" scenario "${options[@]}" --waive known "$file" 2>&1); then
    echo "$file should be waived: $output"
    ((++failed))
  fi
done
echo "$subject: $checked scenarios, $failed not as documented"
((checked > 0 && failed == 0))
