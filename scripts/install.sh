#!/usr/bin/env bash
# Puts under a prefix: rotor with its worker, manual pages and completions, slang, and Z3's
# library, unless that is the system's.
# Usage: install.sh BUILD CONFIGURATION PREFIX    CONFIGURATION is from native-libraries.sh.
set -euo pipefail

install -d "$3/bin"
install "$1/rotor" "$1/rotor-worker" "$3/bin"

"$1/rotor" man "$3/share/man/man1"
for script in bash:bash-completion/completions/rotor zsh:zsh/site-functions/_rotor \
  fish:fish/vendor_completions.d/rotor.fish; do
  install -d "$(dirname "$3/share/${script#*:}")"
  "$1/rotor" completions "${script%%:*}" >"$3/share/${script#*:}"
done

# An environment cannot be copied, so a new one gets its packages.
slang=$3/lib/rotor/slang
python3 -m venv --clear --without-pip "$slang"
cp -r "$1"/../lib/rotor/slang/lib/python3*/site-packages/. "$slang"/lib/python3*/site-packages
"$slang/bin/python" -c "import pyslang"

z3=$(sed -n 's/^Z3_LIBRARY_PATH_OVERRIDE = "\(.*\)"$/\1/p' "$2")
if [ -n "$z3" ]; then
  install -d "$3/lib/rotor"
  install -m 644 "$z3"/libz3.so.* "$3/lib/rotor"
fi
