#!/usr/bin/env bash
# Builds everything with clang and runs the tests; CI gives clang only what the sanitizers need.
set -euo pipefail

cmake --preset clang --log-level=WARNING
cmake --build build-clang
ctest --test-dir build-clang --parallel "$(nproc)" --output-on-failure --no-tests=error
