#!/usr/bin/env bash
# Installs the older releases of DPC++ that the adapter serves, builds the SYCL tests with each, and runs them on the
# adapter as it is built now, in the loader's direct and intercept modes. Needs a finished build/.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/dependencies.sh

if ! conda_client >/dev/null; then
  echo "skipped: there is no micromamba, mamba or conda to install the compilers with"
  exit 0
fi

failed=()
for version in 2025.2.0 2025.1.0; do
  prefix=$deps_dir/compilers/$version out=build/dpcpp-$version
  install_conda_prefix "$prefix" "DPC++ $version (3.4 GB, under Intel's licence)" \
    "$conda_loader" "intel-sycl-rt=$version" "dpcpp_linux-64=$version"
  mkdir -p "$out"
  for program in tour extensions device_globals corpus; do
    sources=("tests/sycl/$program.cpp")
    [[ $program != corpus ]] || sources=(tests/sycl/corpus/*.cpp)
    "$prefix/bin/icpx" -fsycl -std=c++20 -O2 -Xarch_host -O0 -fp-model=precise -fsycl-device-code-split=per_source -w -I. \
      "${sources[@]}" tests/sycl/sections.cpp -Wl,--disable-new-dtags,-rpath,"$prefix/lib" -o "$out/$program"
    for intercept in 0 1; do
      for machine in dual-dgpu-no-p2p max1100x4; do
        UR_ENABLE_LOADER_INTERCEPT=$intercept build/bin/zesim run -t $machine --adapter --fail-on warning --timeout 600 \
          -- "$out/$program" >"$out/$program.log" || failed+=("$version $program on $machine, intercept $intercept")
      done
    done
  done
done
((${#failed[@]} == 0)) || die "failed: $(printf '%s; ' "${failed[@]}")"
