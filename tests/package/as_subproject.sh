#!/usr/bin/env bash
# Builds the last commit as a FetchContent subproject, with neither LLVM nor oneAPI, and runs the example project on it.
# An argument names other Level Zero headers to build against: the folder that holds level_zero/.
set -euo pipefail
source tests/package/common.sh

configure_example_project "$work/user" "${from_git[@]}" -DZESIM_KERNELS=OFF -DZESIM_ONEAPI_DIR=OFF -DZESIM_INSTALL=ON \
  -DZESIM_LEVEL_ZERO_INCLUDE_DIR="${1:-$(cached ZESIM_LEVEL_ZERO_INCLUDE_DIR)}"
test_example_project "$work/user"
outlives_its_sources "$work/user" "$work/user"
echo "zesim works as a subproject."
