#!/usr/bin/env bash
# FetchContent takes the last commit from a git URL; built, installed and moved, that copy outlives its checkout.
set -euo pipefail
source tests/package/common.sh

configure_example_project "$work/user" "${from_git[@]}"
cmake --build "$work/user" --target sharing_test
[[ ! -e $work/user/_deps/zesim-build/tests ]] || fail "the subproject has its own tests"
cases=$(ctest --test-dir "$work/user" --show-only)
[[ $cases == *sharing.workstation*"Total Tests: 4" ]] || fail "$cases"

# Built in the same layout as the main build, it takes its objects from the ccache that .ci/run fills.
# tests/soak/subproject.sh compiles it in place as a subproject, which takes minutes.
checkout=$work/user/_deps/zesim-src
cmake -S "$checkout" --preset default --log-level=WARNING -DZESIM_BUILD_TESTS=OFF
CCACHE_BASEDIR=$checkout cmake --build "$checkout/build" --target zesim_products | tail -n 20
outlives_its_sources "$checkout/build" "$work/user"
echo "A build from git works."
