#!/usr/bin/env bash
# FetchContent builds the last commit from a git URL; installed and moved, that copy outlives its checkout.
# It is built without optimisation, kernels or oneAPI, which is the quickest way and that of a plain Debian.
# An argument names other Level Zero headers to build against: the folder that holds level_zero/.
set -euo pipefail
source tests/package/common.sh

test_example_project "$work/user" -DZESIM_GIT_URL="file://$PWD" -DZESIM_GIT_TAG="$(git rev-parse HEAD)" \
  -DZESIM_KERNELS=OFF -DZESIM_ONEAPI_DIR=OFF -DZESIM_INSTALL=ON \
  -DZESIM_LEVEL_ZERO_INCLUDE_DIR="${1:-$(cached ZESIM_LEVEL_ZERO_INCLUDE_DIR)}"
[[ ! -e $work/user/_deps/zesim-build/tests ]] || fail "the subproject built its tests"

cmake --install "$work/user" --prefix "$work/installed" >/dev/null
rm -rf "$work/user"
mv "$work/installed" "$work/moved"
does_main_job "$work/moved"
echo "A build from git works."
