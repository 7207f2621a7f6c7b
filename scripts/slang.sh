#!/usr/bin/env bash
# Installs slang in a Python environment of its own, once for this machine, and links that to LINK.
# Usage: slang.sh CACHE LINK
set -euo pipefail

requirements=$(dirname "$0")/../frontend-verilog/slang/requirements.txt
folder=$1/$(sed 's/==/-/' "$requirements")

if [ ! -e "$folder/ready" ]; then
  echo "Preparing $folder, once for this machine" >&2
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: -r "$requirements"
  touch "$folder/ready"
fi
mkdir -p "$(dirname "$2")"
ln -sfn "$(cd "$folder" && pwd)" "$2"
