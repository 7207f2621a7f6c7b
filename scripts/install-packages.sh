#!/usr/bin/env bash
# Installs the missing ones of the packages that packages.txt lists for a target of `make`.
# Usage: install-packages.sh TARGET
set -euo pipefail

read -ra wanted <<<"$(sed -n "s/^$1://p" "$(dirname "$0")/packages.txt" | tr '\n' ' ')"
if ! command -v apt-get >/dev/null; then
  echo "note: without apt-get, make sure that you have what Debian calls: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
    missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing ${missing[*]}"
apt_get=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
[ "$(id -u)" = 0 ] || apt_get=(sudo "${apt_get[@]}")
"${apt_get[@]}" update
"${apt_get[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
