#!/usr/bin/env python3
"""Runs `rotor validate` on whole files of real libraries. The output is Markdown.

functions: how many are proved, and why the others are not.
mutants: how many builds with one wrong instruction are caught.
"""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from common import Bench, bench, flags
from libraries import BUILDS, builds
from mutants import mutants

# The first that a reason matches is its cause.
CAUSES = {
    "A difference that C allows": "functions differ|builds differ|differ even",
    "Not modelled": "comes? to|may go anywhere",
    "Too large": "too large|too many",
    "Loops or calls do not keep step": "keep step",
    "No invariant shows that they agree": "nothing shows",
    "Out of time": "timeout",
    "Other": "",
}


def functions(run: Bench) -> None:
    """A static function without a proof of its own counts as not proved."""
    proved, total, causes = Counter[Any](), Counter[Any](), Counter[str]()
    names = defaultdict[str, set[tuple[Path, str]]](set)
    for build in builds(run):
        table = build.validate(run, [f"--function-timeout={run.options.timeout}"], [])
        key = (build.library.name, build.compiler, build.level)
        statics = (it for it in table["skipped"] if "static" in it["reason"])
        for row in [*table["functions"], *statics]:
            verdict = row.get("verdict", "unknown")
            names[build.library.name].add((build.source, row["function"]))
            total[key] += 1
            proved[key] += verdict == "proved"
            if verdict != "proved":
                reason = row.get("reason") or "a difference is reported"
                cause = next(it for it, pattern in CAUSES.items() if re.search(pattern, reason))
                causes["Reported as different" if verdict == "reachable" else cause] += 1
                print(f"<!-- {build} {row['function']}: {reason} -->", flush=True)
    print(f"| Library | Functions | {' | '.join(map(' '.join, BUILDS))} |")
    print("| --- |" + " --: |" * (1 + len(BUILDS)))
    for name, own in names.items():
        cells = (f"{proved[(name, *it)]} of {total[(name, *it)]}" for it in BUILDS)
        print(f"| {name} | {len(own)} | {' | '.join(cells)} |")
    print(
        f"\n{proved.total()} of {total.total()} are proved.\n\n| Cause | Functions |\n| --- | --: |"
    )
    for cause, count in causes.most_common():
        print(f"| {cause} | {count} |")


def main() -> None:
    parts = {"functions": functions, "mutants": mutants}
    parser = flags(__doc__, list(parts))
    parser.add_argument("--count", type=int, default=500, help="how many mutants")
    parser.set_defaults(timeout=10)
    with bench(parser) as run:
        parts[run.options.part](run)


if __name__ == "__main__":
    main()
