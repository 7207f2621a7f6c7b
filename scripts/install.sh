#!/usr/bin/env bash
# Copies rotor, its worker and Z3's library, unless that is the system's, to a prefix.
# Usage: install.sh BUILD CONFIGURATION PREFIX    CONFIGURATION is from native-libraries.sh.
set -euo pipefail

install -d "$3/bin"
install "$1/rotor" "$1/rotor-worker" "$3/bin"

z3=$(sed -n 's/^Z3_LIBRARY_PATH_OVERRIDE = "\(.*\)"$/\1/p' "$2")
if [ -n "$z3" ]; then
  install -d "$3/lib/rotor"
  install -m 644 "$z3"/libz3.so.* "$3/lib/rotor"
fi
