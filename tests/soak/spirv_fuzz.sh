#!/usr/bin/env bash
# Fuzzes the SPIR-V reader, and then the compiler behind it, under ASan and UBSan. The argument is seconds for each.
set -euo pipefail
seconds=${1:-600}
out=build-asan

cmake --preset asan --log-level=WARNING >/dev/null
cmake --build $out --target spirv_fuzzer kernel_test_modules
mkdir -p $out/corpus
find $out/tests/kernel -name '*.spv' -exec cp {} $out/corpus \;

fuzz() {
  $out/bin/spirv_fuzzer -max_total_time="$seconds" -timeout=30 -max_len=65536 -artifact_prefix=$out/ $out/corpus
}
fuzz
ZESIM_FUZZ_COMPILE=1 fuzz
