# shellcheck shell=bash
# Builds the packages that run on any x86-64 Linux with glibc 2.28. Sourced by ./dev, after dependencies.sh.
# shellcheck disable=SC2154 # deps_dir

oldest_glibc=2.28
# What goes into the binaries. conda-forge has no archives of the last three; Debian 12's need no newer glibc.
linked_from_conda=(llvmdev=19.1 yaml-cpp-static elfutils libzlib zstd-static xz-static bzip2 cli11 nlohmann_json
  spirv-headers)
linked_from_debian=(libfmt-dev libpugixml-dev librapidcheck-dev)

install_portable_toolchain() {
  conda_client >/dev/null || die "a portable package is built with conda-forge's compiler: put micromamba, mamba or conda on PATH"
  install_packages portable
  install_level_zero_headers
  install_oneapi
  install_conda_prefix "$deps_dir/portable/conda" "a compiler and libraries for glibc $oldest_glibc" \
    gcc_linux-64=14 gxx_linux-64=14 "sysroot_linux-64=$oldest_glibc" lld=19.1 zlib patchelf rattler-build \
    "${linked_from_conda[@]}"
  [[ -d $deps_dir/portable/debian ]] || unpack_from_debian bookworm portable/debian "${linked_from_debian[@]}" linux-libc-dev ||
    die "could not fetch ${linked_from_debian[*]} from Debian 12"
}

# copy_licences FOLDER
copy_licences() {
  local package records unpacked
  for package in "${linked_from_conda[@]%%=*}"; do
    records=("$deps_dir/portable/conda/conda-meta/$package"-[0-9]*.json)
    unpacked=$(jq -r .extracted_package_dir "${records[0]}")
    [[ -d $unpacked/info/licenses ]] ||
      die "conda's cache no longer has the licence of $package: remove $deps_dir/portable, and try again"
    mkdir -p "$1/$package"
    cp -r "$unpacked/info/licenses/." "$1/$package"
    jq -r '"\(.name) \(.version): \(.license)"' "${records[0]}" >>"$1/VERSIONS"
  done
  for package in "${linked_from_debian[@]}"; do
    install -D -m 644 "$deps_dir/portable/debian/usr/share/doc/$package/copyright" "$1/$package/copyright"
  done
  install -D -m 644 -t "$1/libstdc++" "$deps_dir"/portable/conda/share/licenses/libstdc++/*
  cp /usr/share/common-licenses/GPL-3 tools/portable/NOTICE "$1" # the LGPL and GCC's exception both build on the GPL
}

# check_portable FILE: what the package promises of each binary.
check_portable() {
  local found
  found=$(readelf -dW "$1" | grep -E 'NEEDED|R(UN)?PATH' |
    grep -vE '\[(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux-x86-64|.ORIGIN/../lib\])' || true)
  [[ -z $found ]] || die "$1 needs more than the C library: $found"
  found=$({ echo "$oldest_glibc" && readelf -VW "$1" | grep -oP 'GLIBC_\K[0-9.]+'; } | sort -V | tail -1)
  [[ $found == "$oldest_glibc" ]] || die "$1 needs glibc $found"
  found=$(nm -D --defined-only "$1" | awk '$2 != "B" && $2 != "V" && $2 != "D" && $3 !~ /^(ze|ur)/ || $3 ~ /^_Z/')
  [[ -z $found ]] || die "$1 exports what a program may define too: $found"
}

make_portable_packages() {
  install_portable_toolchain
  local conda=$deps_dir/portable/conda build=build-portable version name stage file
  cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release -DZESIM_BUILD_TESTS=OFF -DZESIM_WERROR=OFF \
    -DCMAKE_C_COMPILER="$conda/bin/x86_64-conda-linux-gnu-gcc" -DCMAKE_CXX_COMPILER="$conda/bin/x86_64-conda-linux-gnu-g++" \
    -DCMAKE_PREFIX_PATH="$conda" -DLLVM_DIR="$conda/lib/cmake/llvm" -DZESIM_PORTABLE_PREFIXES="$conda;$deps_dir/portable/debian/usr" \
    -DZESIM_DEPS_DIR="$deps_dir" -DZESIM_INSTALLED_ONEAPI="$(installed_oneapi)" >/dev/null
  build_in "$build" zesim_products

  version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
  name=zesim-$version-portable-linux-x86_64
  stage=$PWD/$build/stage/$name
  rm -rf "$build/stage"
  cmake --install "$build" --prefix "$stage" --strip >/dev/null
  # The compiler adds its own prefix to each search path.
  "$conda/bin/patchelf" --remove-rpath "$stage"/lib/*.so
  "$conda/bin/patchelf" --set-rpath "\$ORIGIN/../lib" "$stage/bin/zesim"
  for file in "$stage"/bin/* "$stage"/lib/*.so; do check_portable "$file"; done
  copy_licences "$stage/share/doc/zesim/licences"

  mkdir -p build/packages
  rm -f build/packages/*portable*.tar.* build/packages/*.conda
  tar -C "$build/stage" --owner=0 --group=0 -czf "build/packages/$name.tar.gz" "$name"
  ZESIM_VERSION=$version ZESIM_STAGE=$stage "$conda/bin/rattler-build" build --quiet \
    --recipe tools/portable/recipe.yaml --output-dir "$build/stage/conda" --channel conda-forge --no-include-recipe \
    --test skip --package-format conda:9
  install -m 644 "$build"/stage/conda/linux-64/*.conda build/packages
  ls build/packages/*portable*.tar.* build/packages/*.conda
}
