#!/usr/bin/env bash
# Searches every release of Intel's adapters that conda-forge has, on fresh cases: each must have the documented faults,
# and no other. It installs the older runtimes first. SEED repeats a run, and CASES sets its length.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/dependencies.sh

readonly seed=${SEED:-$(date +%s)} cases=${CASES:-10000}
failed=()

# search PREFIX VERSION ADAPTER...
search() {
  local adapter
  for adapter in "${@:3}"; do
    SOAK=1 tests/proof/intel_faults.sh build/bin/zesim "$1" "${2%.*}" "$adapter" || failed+=("the scenarios of $2 $adapter")
    build/bin/zesim fuzz --runtime "$1" --runtime-adapter "$adapter" --waive known --seed "$seed" --cases "$cases" \
      --out "build/found/$2" || failed+=("the search of $2 $adapter")
  done
}

if ! conda_client >/dev/null; then
  echo "skipped: there is no micromamba, mamba or conda to install the runtimes with"
  exit 0
fi
search "$(sed -n 's/^ZESIM_ONEAPI_DIR:PATH=//p' build/CMakeCache.txt)" "$oneapi_version" v1 v2
for release in "2025.2.0 v1 v2" "2025.1.0 v1" "2024.2.1 v1"; do
  read -r version adapters <<<"$release"
  install_runtime "$version"
  # shellcheck disable=SC2086 # a list of words
  search "$deps_dir/runtimes/$version" "$version" $adapters
done
((${#failed[@]} == 0)) || die "failed with seed $seed: $(printf '%s; ' "${failed[@]}")"
