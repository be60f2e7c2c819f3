# shellcheck shell=bash
# What the checks of installed copies share. They run from the root, after ./dev package.

work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# The value that the main build has for a CMake variable.
cached() { sed -n "s/^$1:[A-Z]*=//p" build/CMakeCache.txt; }

# configure_example_project BUILD_FOLDER [CMAKE_OPTION...]
configure_example_project() {
  cp -r examples/cmake_project "$1-source"
  cmake -S "$1-source" -B "$1" -G Ninja --log-level=WARNING \
    -DLEVEL_ZERO_INCLUDE_DIR="$(cached ZESIM_LEVEL_ZERO_INCLUDE_DIR)" "${@:2}"
}

# test_example_project BUILD_FOLDER
test_example_project() {
  cmake --build "$1" | tail -n 20
  ctest --test-dir "$1" --output-on-failure >"$1.log" || fail "$(<"$1.log")"
  # One case for each machine, and none of zesim's own.
  grep -q '0 tests failed out of 4$' "$1.log" || fail "$(<"$1.log")"
}

# does_main_job PREFIX: catches the swapped peer query, on the machine where it matters.
does_main_job() {
  local status=0
  "$1/bin/zesim" run -t dual-dgpu -- build/bin/peer_swap
  "$1/bin/zesim" run -t "$1/share/zesim/topologies/igpu-dgpu.yaml" -- build/bin/peer_swap 2>"$work/log" || status=$?
  ((status == 66)) || fail "exit status $status: $(<"$work/log")"
  grep -q 'error\[peer-unreachable\]' "$work/log" || fail "$(<"$work/log")"
}
