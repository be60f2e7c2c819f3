#!/usr/bin/env bash
# Shows that tools/check_layers.sh finds each kind of include that the project's table forbids.
set -euo pipefail
tools=$(realpath "$(dirname "$0")/../../tools")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
sed -nE 's|^([^#[:space:]]+).*|\1|p' "$tools/layers.txt" | (cd "$root" && xargs mkdir -p)

# expect STATUS FILE HEADER
expect() {
  local status=0
  mkdir -p "$(dirname "$root/$2")"
  echo "#include $3" >"$root/$2"
  "$tools/check_layers.sh" "$root" || status=$?
  rm "$root/$2"
  ((status == $1)) || { echo "$2 including $3 gave status $status, not $1" && exit 1; }
}

expect 0 mockdriver/model/work/a.cpp '"mockdriver/base/range.h"'
expect 0 mockdriver/model/kernels/a.h '"mockdriver/kernel/interface.h"'
expect 0 mockdriver/host/a.cpp '<sys/mman.h>'
expect 1 mockdriver/model/memory/a.h '"mockdriver/model/work/event.h"'
expect 1 mockdriver/model/work/a.cpp '"mockdriver/model/machine.h"'
expect 1 mockdriver/model/work/a.cpp '"../machine.h"'
expect 1 mockdriver/model/work/a.cpp '"mockdriver/kernel/interface.h"'
expect 1 mockdriver/model/kernels/a.cpp '"mockdriver/kernel/program.h"'
expect 1 mockdriver/model/a.cpp '<mockdriver/report/sink.h>'
expect 1 mockdriver/model/memory/a.cpp '<sys/mman.h>'
expect 1 mockdriver/unlisted/a.cpp '"mockdriver/base/range.h"'
expect 1 adapter/core/a.cpp '"mockdriver/base/range.h"'
