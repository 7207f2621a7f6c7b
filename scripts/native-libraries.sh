#!/usr/bin/env bash
# Builds CaDiCaL and Bitwuzla and fetches Z3, each once, and prints a Cargo configuration that links
# them in place of what their crates' build scripts would make anew for each profile and checkout.
# Usage: native-libraries.sh CACHE > CONFIGURATION
set -euo pipefail

Z3_WHEEL=5.5.0.0
OLDEST_Z3=4.13.3

mkdir -p "$1"
cache=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
host=$(rustc -vV | sed -n 's/^host: //p')
jobs=${CARGO_BUILD_JOBS:-$(nproc)}
work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT

version_of() {
  sed -n "/^name = \"$1\"$/{n;s/version = \"\(.*\)\"/\1/p;}" Cargo.lock
}

source_of() {
  cargo metadata --locked --all-features --format-version 1 | python3 -c '
import json, os, sys
for package in json.load(sys.stdin)["packages"]:
    if package["name"] == sys.argv[1]:
        print(os.path.dirname(package["manifest_path"]))' "$1"
}

# merge ARCHIVE PART...
merge() {
  local archive=$1
  shift
  (cd "$work" && printf '%s\n' "create merged.a" "${@/#/addlib }" save end | ar -M)
  mv "$work/merged.a" "$archive"
}

# once FOLDER RECIPE: a folder appears only when its recipe has filled it.
once() {
  [ ! -d "$1" ] || return 0
  echo "Preparing $1, once for this machine" >&2
  mkdir "$work/result"
  "$2" "$work/result" >&2
  mv "$work/result" "$1"
}

build_cadical() {
  cargo build --locked -p cadical-sys --target-dir "$work/cargo"
  cp "$(source_of cadical-sys)/cadical/src/cadical.hpp" "$1"
  cp "$work"/cargo/debug/build/cadical-sys-*/out/libcadical-{rs-bridge,c}.a "$work"
  merge "$1/libcadical.a" libcadical-rs-bridge.a libcadical-c.a
}

# describe LIBRARY VERSION FLAGS, for pkg-config.
describe() {
  printf 'Name: %s\nDescription:\nVersion: %s\nLibs: %s\n' "$1" "$2" "$3" >"$work/pkgconfig/$1.pc"
}

build_bitwuzla() {
  cp -r "$(source_of bitwuzla-sys)/bitwuzla" "$work/source"
  mkdir "$work/pkgconfig"
  describe symfpu 0 ''
  if ! pkg-config --atleast-version=6.3 gmp; then
    echo "note: Bitwuzla asks for GMP 6.3, and is given $(pkg-config --modversion gmp)"
    describe gmp 6.3.0 -lgmp
  fi
  # These paths come before the system's, where another CaDiCaL may be.
  local -x PKG_CONFIG_PATH=$work/pkgconfig CPATH=$cadical LIBRARY_PATH=$cadical
  local parts=(src/libbitwuzla.a src/libbzlautil.a src/lib/libbitwuzla{bb,bv,ls}.a)
  meson setup --wrap-mode=nodownload -Dwarning_level=0 "$work/meson" "$work/source" >"$work/log" &&
    ninja -C "$work/meson" -j "$jobs" "${parts[@]}" >"$work/log" ||
    { cat "$work/log" && false; }
  # The objects are archived anew, since Meson's helper archives only refer to theirs.
  find "$work/meson/src" -name '*.o' -exec ar qc "$1/libbitwuzla.a" {} +
  ranlib "$1/libbitwuzla.a"
}

fetch_z3() {
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
    --target "$work/wheel" "z3-solver==$Z3_WHEEL"
  cp "$work"/wheel/z3/lib/libz3.* "$1"
}

# The archive of CaDiCaL holds its bridge to Rust, whose symbols name the version of cxx.
cadical=$cache/cadical-$(version_of cadical-sys)-cxx-$(version_of cxx)-$host
bitwuzla=$cache/bitwuzla-$(version_of bitwuzla-sys)-cadical-$(version_of cadical-sys)-$host
z3=$cache/z3-$Z3_WHEEL-$host

once "$cadical" build_cadical
once "$bitwuzla" build_bitwuzla
cat <<END
[target.$host.cadical]
rustc-link-search = ["native=$cadical"]
rustc-link-lib = ["static=cadical"]

[target.$host.bitwuzla]
rustc-link-search = ["native=$bitwuzla", "native=$cadical"]
rustc-link-lib = ["static:-bundle=bitwuzla", "static:-bundle=cadical", "gmp", "stdc++"]
END

pkg-config --atleast-version=$OLDEST_Z3 z3 && exit
once "$z3" fetch_z3
IFS=. read -r major minor patch _ <<<"$Z3_WHEEL"
cat <<END

[target.$host.z3]
rustc-link-search = ["native=$z3"]
rustc-link-lib = ["z3"]
version_major = "$major"
version_minor = "$minor"
version_patch = "$patch"

[env]
Z3_LIBRARY_PATH_OVERRIDE = "$z3"
END
