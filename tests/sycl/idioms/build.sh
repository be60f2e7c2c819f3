#!/bin/bash
# build.sh ONEAPI FOLDER SEED LEVEL PROGRAM: builds the program that compares the idioms of one seed, with DPC++ at -O0 or
# -O2. FOLDER is the build's tests/sycl. The generated source stays beside the program.
set -euo pipefail
oneapi=$1 folder=$2 seed=$3 level=$4 program=$5
root=$(dirname "${BASH_SOURCE[0]}")/../../..

"$folder/generate_idioms" "$seed" "$program.cpp"
# The host's results are the reference, so its code is never optimised. Signed checks for overflow have no translation,
# and reach the driver as imports.
"$oneapi/bin/icpx" -fsycl -std=c++20 -w -Wno-c++11-narrowing "$level" -Xarch_host -O0 -fp-model=precise -ffp-contract=off \
  -I"$root" "$program.cpp" "$folder"/{compare_idioms,sections}.o -fsycl-device-code-split=off \
  -Xspirv-translator --spirv-allow-unknown-intrinsics=llvm. -Wl,--disable-new-dtags,-rpath,"$oneapi/lib" -o "$program"
