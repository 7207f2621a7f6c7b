#!/usr/bin/env bash
# Runs one row of the portfolio alone, as it would run on a core of its own among 16.
# Usage: one-row.sh ROTOR ROW MODEL [FLAG]...
set -euo pipefail

rotor=$1 row=$2
shift 2
mapfile -t others < <("$rotor" --list-tuning |
  awk -v own="weight.$row" '$1 ~ /^weight\./ && $1 != own { print "--tune=" $1 "=0" }')
exec "$rotor" solve --jobs 16 "${others[@]}" "$@"
