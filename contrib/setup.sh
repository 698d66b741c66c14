#!/bin/bash
# setup.sh [--check] GROUP...: installs what the groups build, test, lint and fuzz need and this machine lacks.
# With --check it only names the missing Debian packages.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ebbtide
kubernetes=(kubernetes-server=1.34.3 kubernetes-client=1.34.3)
installers=(kubernetes-helm=4.2.0 kustomize=5.8.1)
linters=(stylua=2.5.2 ruff=0.16.9 lua-language-server=3.17.1)
page_linters=(biome=2.4.10 typescript=5.9.3)

# Group, Debian package, and the program, pkg-config module, file or clang runtime that shows it to be there.
packages() {
    cat <<END
build build-essential      program ${CC:-cc}
build pkg-config           program pkg-config
build liblua5.4-dev        module  lua5.4
build libcurl4-openssl-dev module  libcurl
build libcjson-dev         module  libcjson
build libyaml-dev          module  yaml-0.1
build zlib1g-dev           module  zlib
build libxxhash-dev        module  libxxhash
build libmicrohttpd-dev    module  libmicrohttpd
build libgnutls28-dev      module  gnutls
build tzdata               file    /usr/share/zoneinfo/Europe/Berlin
test  libcmocka-dev        module  cmocka
test  python3              program python3
test  python3-jsonschema   program jsonschema
test  openssl              program openssl
test  util-linux           program setpriv
test  curl                 program curl
test  git                  program git
test  ca-certificates      file    /etc/ssl/certs/ca-certificates.crt
test  dpkg-dev             program dpkg-shlibdeps
test  bash-completion      file    /usr/share/bash-completion/bash_completion
test  zsh                  program zsh
test  fish                 program fish
test  mandoc               program mandoc
test  chromium             program chromium
lint  libcmocka-dev        module  cmocka
lint  python3              program python3
lint  clang-format         program clang-format
lint  clang-tidy           program clang-tidy
lint  lua-check            program luacheck
lint  mypy                 program mypy
lint  shellcheck           program shellcheck
lint  tidy                 program tidy
fuzz  clang                program ${FUZZ_CC:-clang}
fuzz  libclang-rt-dev      runtime fuzzer
END
}

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

has_program() { command -v "$1" >/dev/null; }
has_module() { pkg-config --exists "$1" 2>/dev/null; }
has_file() { [[ -f $1 ]]; }
has_runtime() { compgen -G "$("${FUZZ_CC:-clang}" --print-runtime-dir 2>/dev/null)/libclang_rt.$1*.a" >/dev/null; }
wanted() { [[ " ${groups[*]} " == *" $1 "* ]]; }

missing_packages() {
    packages | while read -r group package kind name _; do
        if wanted "$group" && ! "has_$kind" "$name"; then echo "$package"; fi
    done | sort -u | xargs
}

apt_as_root() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@")
    if ((EUID != 0)); then command=(sudo "${command[@]}"); fi
    "${command[@]}"
}

# prepare_apt PACKAGE...
prepare_apt() {
    has_program apt-get || fail "This system has no apt-get. Install its equivalents of: $*"
    ((EUID == 0)) || has_program sudo || fail "There is no sudo. As root, run: apt-get install $*"
    echo "Installing $*" >&2
    apt_as_root update || echo "Some package lists are stale; trying with those at hand." >&2
}

# unpack_server PROGRAM PACKAGE: installing the package would start a service, so its files are only unpacked.
unpack_server() {
    local folder=$cache/$1
    if has_program "$1" || [[ -x $folder/usr/bin/$1 ]]; then return; fi
    prepare_apt "$2"
    rm -rf "$folder"
    mkdir -p "$folder"
    (cd "$folder" && apt-get -qq download "$2" && dpkg-deb --extract ./*.deb . && rm ./*.deb)
}

has_conda_packages() {
    local prefix=$1 pin
    for pin in "${@:2}"; do
        compgen -G "$prefix/conda-meta/${pin/=/-}-*.json" >/dev/null || return
    done
}

# conda_install PREFIX NAME=VERSION...
conda_install() {
    if has_conda_packages "$@"; then return; fi
    local micromamba=${MAMBA_EXE:-micromamba}
    has_program "$micromamba" || fail \
        "micromamba is missing; it fetches ${*:2} from conda-forge." \
        "It is one file, to put on your PATH. Get it as described here, then try again:" \
        "  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    echo "Installing ${*:2} into $1" >&2
    "$micromamba" create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

check=false
if [[ ${1-} == --check ]]; then
    check=true
    shift
fi
groups=("$@")
[[ " $*" =~ ^(\ (build|test|lint|fuzz))+$ ]] || fail "usage: $0 [--check] build|test|lint|fuzz..."

read -ra missing <<<"$(missing_packages)"
if ((${#missing[@]})); then
    if $check; then
        fail "Missing packages. Run \`make demo\`, or: sudo apt-get install ${missing[*]}"
    fi
    prepare_apt "${missing[@]}"
    apt_as_root install --yes --no-install-recommends "${missing[@]}"
fi
if $check; then exit; fi

if wanted test || wanted lint; then
    conda_install "$cache/linters" "${linters[@]}"
fi
if wanted lint; then
    conda_install "$cache/page-linters" "${page_linters[@]}"
fi
if wanted test; then
    unpack_server etcd etcd-server
    unpack_server prometheus prometheus
    conda_install "$cache/installers" "${installers[@]}"
    [[ -n ${KUBE_PREFIX-} ]] || conda_install "$cache/kubernetes" "${kubernetes[@]}"
fi
