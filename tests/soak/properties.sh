#!/usr/bin/env bash
# The adapter's properties for five minutes, on cases that CI does not try. SEED repeats a run.
set -euo pipefail
cd "$(dirname "$0")/../.."

exec build/bin/zesim fuzz --seconds 300 --seed "${SEED:-$(date +%s)}" --out build/found
