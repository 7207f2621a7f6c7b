#!/usr/bin/env bash
# Fuzzes one parser, from the examples and from what earlier runs have kept. Needs cargo-fuzz.
# Usage: fuzz.sh TARGET SECONDS
set -euo pipefail

cd "$(dirname "$0")/.."
mkdir -p "fuzz/corpus/$1"
if [ "$1" = elf ]; then
  seed() { riscv64-unknown-elf-gcc -w -nostdlib -Wl,-e,0 fuzz/names.c -o "fuzz/corpus/elf/$1" "${@:2}"; }
  seed object -g -O2 -c
  seed dwarf3 -gdwarf-3 -march=rv32gc -mabi=ilp32d -c
  seed packed -g -gz -c
  seed linked -g -O1
fi
# The parsers have no unsafe code, and a sanitizer would need nightly Rust.
exec cargo fuzz run --sanitizer none "$1" "fuzz/corpus/$1" examples fuzz/seeds -- \
  -max_total_time="$2" -timeout=10 -dict=fuzz/words.dict
