#!/usr/bin/env bash
# The simulator against its oracle, on programs that CI does not try. SEED repeats a run; CASES sets its length.
set -euo pipefail
cd "$(dirname "$0")/../.."

export SEED=${SEED:-$(date +%s)} CASES=${CASES:-60000}
echo "SEED=$SEED CASES=$CASES"
exec build/tests/bin/oracle_test --gtest_filter='*AgreesUnderEverySchedule' --gtest_brief=1
