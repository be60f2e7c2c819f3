#!/usr/bin/env bash
# The tarball works from any folder and with find_package, and the .deb holds the same files.
set -euo pipefail
source tests/package/common.sh

prefix="$work/moved here"
mkdir "$prefix"
tar -xzf build/packages/zesim-*[0-9]-linux-*.tar.gz -C "$prefix" --strip-components=1
dpkg-deb --extract build/packages/zesim_*.deb "$work/deb"
diff -r "$prefix" "$work/deb/usr"
dpkg-deb --field build/packages/zesim_*.deb Depends | grep -q libyaml-cpp || fail "the .deb names no dependencies"

# Nothing of anyone else's is inside, and nothing leads back to the checkout or the dependency cache.
libraries=(build/lib/lib{ze_sim,ze_sim_kernel}.so)
[[ ! -e build/lib/libur_adapter_zesim.so ]] || libraries+=(build/lib/libur_adapter_zesim.so)
diff <(printf '%s\n' bin/zesim "${libraries[@]#build/}" | sort) \
  <(cd "$prefix" && find bin lib -path lib/cmake -prune -o ! -type d -print | sort)
diff -r "$prefix/include" mockdriver/include
dynamic_sections=$(readelf --dynamic "$prefix/bin/zesim" "$prefix"/lib/*.so)
if grep -E 'R(UN)?PATH.*(\[|:)/' <<<"$dynamic_sections"; then fail "a search path is absolute"; fi

while read -r link; do
  [[ -e $prefix/share/doc/zesim/docs/$link ]] || fail "the installed manual links to $link, which is missing"
done < <(grep -ohP '\]\(\K\.\./[^)#]+' docs/*.md)

does_main_job "$prefix"
if [[ -x build/tests/sycl/tour ]]; then
  LD_DEBUG=files ZESIM_KERNEL_CACHE=off "$prefix/bin/zesim" run -t single --adapter -- build/tests/sycl/tour kernel 2>"$work/log" ||
    fail "$(tail "$work/log")"
  for library in "${libraries[@]#build/}"; do
    grep -qF "calling init: $prefix/$library" "$work/log" || fail "$library was not taken from the tarball"
  done
  "$prefix/bin/zesim" fuzz --runtime "$(cached ZESIM_ONEAPI_DIR)" --runtime-adapter v2 --waive known --cases 50 \
    --out "$work/found" >"$work/log" || fail "$(<"$work/log")"
  if grep -q 'Launches are skipped' "$work/log"; then fail "the command does not find the kernel compiler"; fi
else
  echo "skipped: a kernel on the packaged adapter, as the SYCL tests are not built"
fi
configure_example_project "$work/user" -DCMAKE_PREFIX_PATH="$prefix"
test_example_project "$work/user"
echo "The packages work."
