#!/bin/bash
# expect.sh STATUS PATTERN COMMAND...: passes if COMMAND exits with STATUS and its output matches PATTERN.
set -u

wanted=$1 pattern=$2
shift 2
output=$("$@" 2>&1)
status=$?
printf '%s\n' "$output"

if ((status != wanted)); then
  echo "expected exit status $wanted, got $status"
  exit 1
fi
if ! [[ $output =~ $pattern ]]; then
  echo "expected output that matches: $pattern"
  exit 1
fi
