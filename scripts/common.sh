# shellcheck shell=bash
# Functions that the scripts share. They print messages to stderr and never read stdin, because
# scripts/run passes stdin and stdout on to rein.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

cache=${XDG_CACHE_HOME:-$HOME/.cache}/rein-build

# shellcheck disable=SC2034  # For the scripts that source this one.
build_packages=(bubblewrap ca-certificates ccache cmake g++ git libboost-json1.81-dev
  libboost-url1.81-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libgumbo-dev libmd4c-dev
  libmd4c-html0-dev libqrencode-dev libre2-dev libseccomp-dev libsqlite3-dev libssl-dev
  libstb-dev libutf8proc-dev libvterm-dev libwebp7 libyaml-cpp-dev nettle-dev ninja-build pkg-config
  ripgrep)

say() { printf '%s\n' "$*" >&2; }

on_debian_12() {
  grep -qx 'ID=debian' /etc/os-release 2>/dev/null && grep -qx 'VERSION_ID="12"' /etc/os-release
}

list_requirements() {
  say "rein needs Linux, and these; install them with your system's package manager:
  to build  g++ 12 or later, CMake 3.25, Ninja, pkg-config, and the development files of
            Boost.JSON and Boost.URL 1.81, CLI11, fmt, Gumbo, libcurl 7.87, libqrencode, libseccomp,
            libvterm, md4c, Nettle, OpenSSL 3, RE2, SQLite with FTS5, stb, utf8proc and yaml-cpp;
            Python's venv to fetch Wasmtime, or its C API (48 to 51) in the folder WASMTIME_ROOT
  to run    bash, bubblewrap, git, ripgrep
  to test   GoogleTest with GoogleMock, curl, openssl, tmux, fish, groff, Neovim, zsh,
            Python 3.11 with pytest, pytest-xdist, jsonschema and PyYAML;
            podman, a static BusyBox and OpenSSH for those backends; Chromium for the web page;
            clang 19 with wasi-libc, Go 1.21, Rust for wasm32-wasip1, Node.js 18 and npm for the
            examples and the SDKs
  to lint   clang-format-19, clang-tidy-19, ShellCheck, Python's venv"
}

# Installs the Debian packages that are missing. Does nothing on other systems.
install_packages() {
  on_debian_12 || return 0
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    as_root=(sudo)
    if ! command -v sudo >/dev/null; then
      say "Packages are missing. As root, run: apt-get install ${missing[*]}"
      exit 1
    fi
  fi
  say "Installing ${missing[*]}"
  {
    # One broken apt source must not prevent installing from the others.
    "${as_root[@]}" apt-get -qq update || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get -qq -y -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}"
  } >&2 </dev/null
}

# unpack_packages FOLDER PACKAGE...   For Debian packages that must not be installed.
unpack_packages() (
  mkdir -p "$1" && cd "$1" || exit
  shift
  apt-get -qq download "$@" 2>/dev/null || { apt-get -qq update && apt-get -qq download "$@"; } || exit
  for package in ./*.deb; do dpkg-deb -x "$package" . && rm "$package" || exit; done
) >&2

folder_of() { if [[ $1 == release ]]; then echo "$root/build"; else echo "$root/build-$1"; fi; }

# Prints the folder that holds Wasmtime: WASMTIME_ROOT, or else one in the cache. The first call
# fetches the makers' wheel with pip, which checks its hash, and keeps only the shared library.
wasmtime_root() (
  if [[ -n ${WASMTIME_ROOT:-} ]]; then echo "$WASMTIME_ROOT" && exit; fi
  local pins=$root/cmake/wasmtime/requirements.txt folder library
  folder=$cache/wasmtime-$(sha256sum <"$pins" | cut -c1-16)
  library=$folder/libwasmtime-$(sed -n 's/^wasmtime==\([0-9.]*\).*/\1/p' "$pins").so
  mkdir -p "$folder"
  exec 8>"$folder/.lock"
  flock 8
  if [[ ! -f $library ]]; then
    install_packages python3-venv
    say "Fetching Wasmtime, once."
    if ! {
      python3 -m venv --clear "$folder/venv" &&
        "$folder/venv/bin/pip" install --quiet --require-hashes --only-binary :all: --no-deps \
          --requirement "$pins" &&
        mv "$folder"/venv/lib/python*/site-packages/wasmtime/linux-*/_libwasmtime.so "$library"
    } >&2 </dev/null; then
      say "Cannot fetch Wasmtime, which is pinned for x86_64 and aarch64 with glibc. Check pip's" \
        "access to its index, or unpack Wasmtime's C API archive and set WASMTIME_ROOT to it."
      exit 1
    fi
    rm -rf "$folder/venv"
  fi
  echo "$folder"
)

# Finds or installs the compilers for the example modules. Debian's Rust for WASI is unpacked into
# the cache, because its package conflicts with Debian's newer Rust, which scripts/lint uses.
prepare_guest_compilers() {
  install_packages clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32 libc++-19-dev-wasm32 \
    libc++abi-19-dev-wasm32
  command -v node >/dev/null || install_packages nodejs
  [[ -d $(rustc --print target-libdir --target wasm32-wasip1 2>/dev/null) ]] && return
  on_debian_12 || return 0
  install_packages libstd-rust-1.63 lld-14
  local folder=$cache/rust-for-wasi
  export RUSTC_FOR_WASI=$folder/rustc
  [[ -x $RUSTC_FOR_WASI ]] && return
  unpack_packages "$folder" rustc libstd-rust-dev-wasm32 || return
  printf '#!/bin/sh\nexec "%s/usr/bin/rustc" --sysroot "%s/usr" -C linker=wasm-ld-14 "$@"\n' \
    "$folder" "$folder" >"$RUSTC_FOR_WASI"
  chmod +x "$RUSTC_FOR_WASI"
}

# Prints the folder of those npm packages, which are installed once, in the cache.
npm_folder() {
  local folder
  folder=$cache/node-$(sha256sum <<<"$*" | cut -c1-8)
  if [[ ! -f $folder/node_modules/.package-lock.json ]]; then
    command -v npm >/dev/null || install_packages npm
    npm install --silent --ignore-scripts --prefix "$folder" "$@" >&2 || return
  fi
  echo "$folder"
}

node_tools() {
  npm_folder eslint@9.17.0 @eslint/js@9.17.0 typescript@5.7.2 typescript-eslint@8.18.2 \
    @types/node@18.19.68 prettier@3.4.2
}

# Installs the official ACP and MCP SDKs. MCP's conformance suite needs Node 22, which Debian 12
# lacks and conda-forge has.
install_protocol_peers() {
  PROTOCOL_PEERS=$(npm_folder @agentclientprotocol/sdk@2.12.1 ajv@8.20.0 zod@4.6.7 \
    @modelcontextprotocol/{server@2.6.0,node@2.1.2} \
    conformance-next@npm:@modelcontextprotocol/conformance@0.2.0-alpha.12 \
    @modelcontextprotocol/{conformance@0.1.16,sdk@1.32.3,server-{everything,filesystem}@2026.8.31})
  export PROTOCOL_PEERS
  (($(node -p 'parseInt(process.versions.node)') < 22)) || return 0
  if from_conda nodejs 22 node; then export PEERS_NODE=$cache/nodejs-22/bin/node; fi
}

# from_conda PACKAGE VERSION PROGRAM: installs it into the cache, once. It fails without a conda client.
from_conda() {
  local folder=$cache/$1-$2 client
  client=$(command -v micromamba mamba conda | head -1) || true
  if [[ ! -x $folder/bin/$3 && -n $client ]]; then
    "$client" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
      "$1=$2" >&2 </dev/null
  fi
  [[ -x $folder/bin/$3 ]]
}

# Prints the path of ruff or mypy, which is installed once, in the cache.
python_tool() {
  local -A versions=([ruff]=0.14.0 [mypy]=1.14.1)
  local version=${versions[$1]}
  local folder=$cache/$1-$version
  if [[ ! -x $folder/bin/$1 ]]; then
    install_packages python3-venv
    python3 -m venv "$folder" >&2 || return
    "$folder/bin/pip" install --quiet "$1==$version" >&2 </dev/null || return
  fi
  echo "$folder/bin/$1"
}

# The web page's tests drive Chromium through Playwright, which goes into the cache.
install_browser() {
  command -v chromium >/dev/null || install_packages chromium fonts-dejavu-core
  local version=1.64.0
  export PLAYWRIGHT=$cache/playwright-$version
  [[ -f $PLAYWRIGHT/done ]] && return
  install_packages python3-venv
  "$1" -m venv --clear "$PLAYWRIGHT" >&2 &&
    "$PLAYWRIGHT/bin/pip" install --quiet --target "$PLAYWRIGHT/packages" "playwright==$version" \
      >&2 </dev/null && touch "$PLAYWRIGHT/done"
}

# Installs the model makers' Python SDKs, which judge rein's requests, into the cache.
install_makers_sdks() {
  local pins=$root/tests/support/makers_sdks.txt
  MAKERS_SDKS=$cache/makers-sdks-$(sha256sum <"$pins" | cut -c1-8)
  export MAKERS_SDKS
  [[ -f $MAKERS_SDKS/done ]] && return
  install_packages python3-venv
  "$1" -m venv --clear "$MAKERS_SDKS" >&2 &&
    "$MAKERS_SDKS/bin/pip" install --quiet --no-compile --only-binary :all: --requirement "$pins" \
      >&2 </dev/null && touch "$MAKERS_SDKS/done"
}

# Installs what the sandbox's tests need. The SSH server is unpacked into the cache, because its
# package would start one for the whole machine.
install_sandbox_peers() {
  install_packages busybox-static curl libwrap0 openssh-client podman runc
  local folder=$cache/sshd
  export SSHD=$folder/usr/sbin/sshd
  [[ ! -x $SSHD ]] && on_debian_12 || return 0
  unpack_packages "$folder" openssh-server
}

# build PRESET TARGET...
build() (
  local preset=$1 folder wasmtime xterm options=() log
  shift
  folder=$(folder_of "$preset")
  cd "$root" || exit
  export CCACHE_BASEDIR=$root
  mkdir -p "$folder"
  exec 9>"$folder/.lock" </dev/null >&2
  flock 9

  wasmtime=$(wasmtime_root) || exit
  if ! grep -qsxF "WASMTIME_ROOT:PATH=$wasmtime" "$folder/CMakeCache.txt"; then
    options+=("-DWASMTIME_ROOT:PATH=$wasmtime")
    rm -f "$folder/build.ninja"
  fi
  # Without xterm.js everything works except a room's terminal in the browser.
  if xterm=$(npm_folder @xterm/xterm@6.0.0)/node_modules/@xterm/xterm &&
    ! grep -qsxF "XTERM_ROOT:STRING=$xterm" "$folder/CMakeCache.txt"; then
    options+=("-DXTERM_ROOT:STRING=$xterm")
    rm -f "$folder/build.ninja"
  fi
  if [[ " $* " == *" unit_tests "* ]] && ! grep -qsx 'REIN_TESTS:BOOL=ON' "$folder/CMakeCache.txt"; then
    options+=(-DREIN_TESTS=ON)
    rm -f "$folder/build.ninja"
  fi
  if [[ ! -f $folder/build.ninja ]]; then
    # A newer compiler's new warnings must not keep a user from building.
    if on_debian_12; then options+=(-DREIN_WERROR=ON); fi
    if ! log=$(cmake --preset "$preset" "${options[@]}" 2>&1); then
      say "$log"
      list_requirements
      exit 1
    fi
  fi
  # Print nothing when the build is up to date.
  if [[ -f $folder/rein ]] && log=$(ninja -C "$folder" "$@" 2>&1); then return; fi
  say "Building rein; the first build takes 5 to 10 minutes on two cores."
  ninja -C "$folder" "$@"
)
