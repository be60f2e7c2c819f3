#!/usr/bin/env bash
# Makes the portable packages and uses them as an ordinary user: the conda package in a fresh environment with DPC++, and
# the tarball in bare roots of the oldest and the newest release of Debian.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/dependencies.sh

if ! conda_client >/dev/null; then
  echo "skipped: there is no micromamba, mamba or conda to build the packages with"
  exit 0
fi
install_packages roots
./dev package --portable

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
as_user=()
((EUID != 0)) || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# use PREFIX [WRAPPER...]
use() {
  local zesim=("${@:2}" "${as_user[@]}" env -i PATH=/usr/bin:/bin HOME="$work/home" "$1/bin/zesim") status=0
  "${zesim[@]}" run -t max1100x4 --fail-on warning -- "$work/tour" kernel peer
  "${zesim[@]}" run -t igpu-dgpu --adapter --strict --fail-on warning -- "$work/tour" kernel buffer
  "${zesim[@]}" run -t igpu-dgpu -- env SYCL_UR_USE_LEVEL_ZERO_V2=1 "$work/tour" buffer 2>"$work/log" || status=$?
  if ((status != 66)) || ! grep -q 'tour.cpp:[0-9]' "$work/log"; then die "a known fault was not placed: $(<"$work/log")"; fi
  if grep -E '\((libc|libpthread|libdl|ld)[-.]' "$work/log"; then die "a finding is placed in the C library"; fi
  "${zesim[@]}" fuzz --runtime "$work/env" --waive known --cases 50 --out "$work/home/found" | tee "$work/log"
  if grep -q 'Launches are skipped' "$work/log"; then die "the command does not find the kernel compiler"; fi
}

note "a fresh conda environment"
"$(conda_client)" create -y -q -p "$work/env" -c conda-forge --override-channels \
  "$conda_loader" "intel-sycl-rt=$oneapi_version" "dpcpp_linux-64=$oneapi_version" sysroot_linux-64=2.28
"$(conda_client)" install -y -q -p "$work/env" "$PWD"/build/packages/zesim-*.conda
"$work/env/bin/icpx" -fsycl -std=c++20 -g -O1 -w -I. tests/sycl/{tour,sections}.cpp -o "$work/tour" \
  --gcc-toolchain="$work/env" --target=x86_64-conda-linux-gnu --sysroot="$work/env/x86_64-conda-linux-gnu/sysroot" \
  -L"$work/env/lib" -Wl,--disable-new-dtags,-rpath,"$work/env/lib"
mkdir -m 777 "$work/home"
use "$work/env"

mkdir "$work/unpacked"
tar -xf build/packages/*portable*.tar.* -C "$work/unpacked" --strip-components=1
for suite in bullseye trixie; do
  note "a bare root of Debian's $suite"
  root=$work/$suite
  mkdir "$root"
  mmdebstrap --quiet --variant=essential --format=tar "$suite" - "deb $(debian_mirror) $suite main" |
    tar -xf - -C "$root" --exclude=./dev/*
  rm -rf "${work:?}/home" && mkdir -m 777 "$work/home"
  use "$work/unpacked" bwrap --bind "$root" / --dev-bind /dev /dev --proc /proc --perms 1777 --tmpfs /tmp \
    --bind "$work" "$work" --chdir "$work/home"
done
echo "The portable packages work."
