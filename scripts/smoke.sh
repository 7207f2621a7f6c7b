#!/usr/bin/env bash
# Runs rotor on the `smoke` suite of the HWMCC corpus, and checks its verdicts and witnesses.
# Usage: smoke.sh BUILD CORPUS    BUILD is the folder that `cargo test --workspace` has filled.
set -euo pipefail

if [ -z "$2" ]; then
  echo "The HWMCC smoke suite is skipped, since its models are not here. To download and run them:"
  echo "  make test CORPUS=https://hwmcc.github.io/2020/hwmcc20benchmarks.tar.xz"
  exit 0
fi

btorsim=$(ls -t "$1"/build/btor2tools-sys-*/out/btor2tools-src/build/bin/btorsim | head -n 1)
results=$1/smoke.jsonl
rm -f "$results"
# The instances take about a second each; the limit only keeps a failure from hanging.
"$1/hwmcc-bench" run --out "$results" --suite smoke --corpus "$2" --allow-missing \
  --require-solved --timeout 120 --btorsim "$btorsim" \
  --tool "rotor='$1/rotor' solve-btor2 {model} --witness {witness}"
