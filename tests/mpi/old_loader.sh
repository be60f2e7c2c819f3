#!/bin/bash
# old_loader.sh ZESIM LOADER ONEAPI: a loader that is too old is named if, and only if, Intel's adapter meets it.
set -eu

zesim=$1 loader=$2 oneapi=$3
if grep -q zeCommandListGetNextCommandIdExp "$loader"; then
  echo "skipped: the system's loader is not too old"
  exit 77
fi
expect=$(dirname "$0")/../sycl/expect.sh
program=(env "LD_PRELOAD=$loader" "$oneapi/bin/sycl-ls")

"$expect" 125 "sycl-ls loaded .* too old .*libze_loader.*first on LD_LIBRARY_PATH" "$zesim" run -t single -- "${program[@]}"
"$expect" 0 level_zero:gpu "$zesim" run -t single --adapter -- "${program[@]}"
"$expect" 0 "problem +MPI +[^"$'\n'"]*too old" env -u LD_LIBRARY_PATH "PATH=$oneapi/bin:$PATH" I_MPI_ROOT=/opt "$zesim" doctor
