#!/usr/bin/env bash
# Fuzzes the readers of binaries and SPIR-V, and then the compiler, under ASan and UBSan. The argument is seconds for each.
set -euo pipefail
seconds=${1:-600}
out=build-asan

cmake --preset asan --log-level=WARNING >/dev/null
cmake --build $out --target spirv_fuzzer kernel_test_modules
mkdir -p $out/corpus
find $out/tests/kernel -name '*.spv' -exec cp {} $out/corpus \;
# One module in each kind of file that the offline compiler writes.
cat >$out/seed.s <<END
.section .spv, "", @0xff000009
.incbin "$out/corpus/polling.optimised.spv"
END
as $out/seed.s -o $out/corpus/generic_ir
ar rcS $out/corpus/several.a $out/corpus/generic_ir

fuzz() {
  $out/bin/spirv_fuzzer -max_total_time="$seconds" -timeout=30 -max_len=65536 -artifact_prefix=$out/ $out/corpus
}
fuzz
ZESIM_FUZZ_COMPILE=1 fuzz
