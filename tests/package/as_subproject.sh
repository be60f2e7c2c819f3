#!/usr/bin/env bash
# FetchContent takes the last commit into the example project, with neither LLVM nor oneAPI.
# With --build, zesim is also compiled there and the project's tests are run, which takes minutes.
set -euo pipefail
source tests/package/common.sh

configure_example_project "$work/user" -DZESIM_GIT_URL="file://$PWD" -DZESIM_GIT_TAG="$(git rev-parse HEAD)" \
  -DZESIM_KERNELS=OFF -DZESIM_ONEAPI_DIR=OFF -DZESIM_LEVEL_ZERO_INCLUDE_DIR="$(cached ZESIM_LEVEL_ZERO_INCLUDE_DIR)"
cmake --build "$work/user" --target sharing_test
cases=$(ctest --test-dir "$work/user" --show-only)
[[ $cases == *sharing.workstation*"Total Tests: 4" ]] || fail "$cases"
[[ ${1:-} != --build ]] || test_example_project "$work/user"
[[ ! -e $work/user/_deps/zesim-build/tests ]] || fail "the subproject has its own tests"
cmake --install "$work/user" --prefix "$work/installed"
[[ ! -e $work/installed ]] || fail "the subproject installs files"

# A project that keeps its dependencies out of `all` still gets what its tests run.
mkdir "$work/sparing"
cat >"$work/sparing/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.25)
project(sparing NONE)
add_subdirectory(${ZESIM_SOURCE} zesim EXCLUDE_FROM_ALL)
zesim_add_test(NAME any COMMAND true TOPOLOGIES single)
END
cmake -S "$work/sparing" -B "$work/sparing/build" -G Ninja --log-level=WARNING -DZESIM_SOURCE="$PWD" \
  -DZESIM_LEVEL_ZERO_INCLUDE_DIR="$(cached ZESIM_LEVEL_ZERO_INCLUDE_DIR)"
planned=$(ninja -C "$work/sparing/build" -t commands all)
for product in bin/zesim lib/libze_sim.so lib/libze_sim_kernel.so; do
  [[ $planned == *"-o zesim/$product "* ]] || fail "$product would not be built"
done
echo "zesim can be a subproject."
