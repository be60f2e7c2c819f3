# shellcheck shell=bash
# Installs what the build needs, where it is missing. Sourced by ./dev and .ci/run.

deps_dir=${XDG_CACHE_HOME:-$HOME/.cache}/zesim

# Debian's names, by what needs them.
declare -A packages=(
  [base]="g++ cmake ninja-build libyaml-cpp-dev libfmt-dev libcli11-dev nlohmann-json3-dev libpugixml-dev libdw-dev
          librapidcheck-dev libze1"
  [kernels]="llvm-19-dev lld-19 spirv-headers zlib1g-dev libzstd-dev"
  [tests]="clang-19 spirv-tools libgtest-dev libgmock-dev libbenchmark-dev libvalijson-dev patch
           python3-pytest python3-pytest-xdist iproute2"
  [translator]="llvm-spirv-19"
  [sanitizers]="libclang-rt-19-dev"
  [lint]="clang-format-19 clang-tidy-19 shellcheck git"
  [benchmarks]="oclgrind"
  [ci]="ccache"
  [packaging]="dpkg-dev file git"
  [roots]="mmdebstrap bubblewrap"
  [portable]="cmake ninja-build binutils jq"
)

oneapi_version=2025.3.2
conda_loader=level-zero=1.33.1
intel_mpi_version=2021.17.0
mpich_version=5.0.2

note() { printf 'dev: %s\n' "$*" >&2; }
die() {
  note "$@"
  exit 1
}

apt_install() {
  local as_root=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "install these packages as root, then try again: $*"
    as_root=(sudo)
  fi
  note "installing $*"
  "${as_root[@]}" apt-get update -qq || note "some package lists could not be updated; going on with the rest"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# install_packages GROUP...
install_packages() {
  local group package wanted=() missing=()
  for group; do
    for package in ${packages[$group]}; do wanted+=("$package"); done
  done
  if ! command -v apt-get >/dev/null; then
    note "there is no apt here; the build expects this system's equivalents of: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f='${db:Status-Abbrev}' "$package" 2>/dev/null) == ?i* ]] || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# Prints nothing if apt does not have the package.
offered_version() {
  LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9].*\)/\1/p'
}

# has_level_zero_headers MINOR: of that version of the specification, or later. Release 1.16 of the headers brought
# version 1.9, the oldest that zesim builds with, and release 1.32 has all of 1.17.
has_level_zero_headers() {
  grep -qsw "ZE_API_VERSION_1_$1" {"$deps_dir/level-zero-headers/usr",/usr/local,/usr}/include/level_zero/ze_api.h
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands this
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# unpack_from_debian SUITE FOLDER PACKAGE...: replaces that folder of the cache. The suite's signed index vouches for
# whichever release is current, so there is no version or checksum to pin. The system's apt state is not touched.
unpack_from_debian() (
  local mirror work folder=$deps_dir/$2 wanted=("${@:3}") file
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || return
  note "fetching ${wanted[*]} into $folder"
  mkdir -p "$(dirname "$folder")"
  work=$(mktemp -d "$deps_dir/download.XXXXXX") || return
  trap 'rm -rf "$work"' EXIT
  cd "$work" || return
  mkdir -p lists/partial cache/archives/partial parts
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >sources.list
  local private=(-qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Acquire::Languages=none
    -o "APT::Sandbox::User=$(id -un)" -o Dir::State::status=/dev/null)
  apt-get "${private[@]}" update && apt-get "${private[@]}" download "${wanted[@]/%/:amd64}" || return
  for file in ./*.deb; do dpkg-deb --extract "$file" unpacked || return; done
  # A build folder must see the new files as newer than its objects.
  find unpacked -type f -exec touch {} +
  rm -rf "$folder"
  mv -T unpacked "$folder"
)

# From Debian's testing suite.
unpack_level_zero_headers() (
  mkdir -p "$deps_dir"
  exec 9>"$deps_dir/level-zero-headers.lock"
  flock 9
  has_level_zero_headers 17 || unpack_from_debian forky level-zero-headers libze-dev
)

# Older headers will do where the newest cannot be had; the build then says what it leaves out.
install_level_zero_headers() {
  has_level_zero_headers 17 && return
  if command -v apt-get >/dev/null; then
    local candidate
    candidate=$(offered_version libze-dev)
    if dpkg --compare-versions "${candidate:-0}" ge 1.32; then
      apt_install libze-dev
    elif ! unpack_level_zero_headers && ! has_level_zero_headers 9 && dpkg --compare-versions "${candidate:-0}" ge 1.16; then
      apt_install libze-dev
    fi
  fi
  has_level_zero_headers 9 || die "install the Level Zero headers, 1.16 or later; on Debian, apt-get update may be enough"
}

# Prints the prefix of an installed oneAPI, if it has the header that the adapter is pinned to.
installed_oneapi() {
  local prefix=${ONEAPI_ROOT:-/opt/intel/oneapi}/compiler/${oneapi_version%.*} checksum
  [[ -e $prefix/include/ur_api.h ]] || return 0
  checksum=$(sha256sum <"$prefix/include/ur_api.h")
  if grep -qF "${checksum%% *}" adapter/ur/RequirePinnedHeaders.cmake; then echo "$prefix"; fi
}

has_oneapi() {
  [[ -e $deps_dir/oneapi/include/ur_api.h && ! -e $deps_dir/oneapi.incomplete ]] || [[ -n $(installed_oneapi) ]]
}

conda_client() { type -P micromamba || type -P mamba || type -P conda; }

# install_conda_prefix PREFIX WHAT PACKAGE...: unless it is there already.
install_conda_prefix() (
  mkdir -p "$(dirname "$1")"
  exec 9>"$1.lock"
  flock 9
  [[ -e $1/conda-meta && ! -e $1.incomplete ]] && return
  note "installing $2 into $1"
  # A conda prefix cannot be moved into place when it is ready, so a marker tells of an interrupted installation.
  touch "$1.incomplete"
  rm -rf "$1"
  "$(conda_client)" create -y -q -p "$1" -c conda-forge --override-channels "${@:3}"
  rm "$1.incomplete"
)

# Does nothing where there is no conda client.
install_oneapi() {
  has_oneapi || ! conda_client >/dev/null || install_conda_prefix "$deps_dir/oneapi" \
    "DPC++ $oneapi_version (3.4 GB, under Intel's licence)" \
    "$conda_loader" "intel-sycl-rt=$oneapi_version" "dpcpp_linux-64=$oneapi_version"
}

# install_runtime VERSION: the libraries of another release of DPC++, without its compiler.
install_runtime() {
  install_conda_prefix "$deps_dir/runtimes/$1" "the runtime of DPC++ $1 (under Intel's licence)" \
    "$conda_loader" "intel-sycl-rt=$1"
}

# Intel's package has no headers. MPICH's fit, but the two cannot share a prefix.
install_mpi() {
  conda_client >/dev/null || return 0
  install_conda_prefix "$deps_dir/mpi/intel" "Intel MPI $intel_mpi_version (under Intel's licence)" \
    "impi_rt=$intel_mpi_version"
  install_conda_prefix "$deps_dir/mpi/mpich" "the headers of MPICH $mpich_version" --no-deps "mpich=$mpich_version"
}

# The tests in OpenCL C need one. DPC++ brings its own, and Debian 12 has none that is recent enough.
install_spirv_translator() {
  has_oneapi || ! command -v apt-get >/dev/null || [[ -z $(offered_version llvm-spirv-19) ]] || install_packages translator
}

say_what_was_left_out() {
  has_oneapi && return
  local tests="SYCL, MPI"
  command -v llvm-spirv-19 >/dev/null || tests+=" and OpenCL C"
  note "left out, for want of DPC++ $oneapi_version: the Unified Runtime adapter library and the $tests tests.
     To get them, put micromamba, mamba or conda on PATH and run this again."
}
