#!/usr/bin/env python3
"""Runs `rotor validate` on whole files of real libraries. The output is Markdown.

functions: how many are proved, and why the others are not.
"""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import Bench, bench, flags

BUILDS = [(compiler, level) for compiler in ("gcc", "clang") for level in ("-O2", "-Os")]


@dataclass(frozen=True)
class Library:
    repository: str
    commit: str
    sources: tuple[str, ...]
    flags: tuple[str, ...] = ()


LIBRARIES = [
    Library(
        "bminor/musl",
        "v1.2.5",
        ("src/string/w*.c",),
        ("-ffreestanding", "-Dweak_alias(old,new)=", "-D_GNU_SOURCE"),
    ),
    Library(
        "madler/zlib",
        "v1.3.1",
        ("adler32.c", "compress.c", "uncompr.c", "zutil.c", "inflate.c", "trees.c"),
    ),
    Library(
        "littlefs-project/littlefs",
        "v2.9.3",
        ("lfs.c", "lfs_util.c"),
        ("-DLFS_NO_DEBUG", "-DLFS_NO_WARN", "-DLFS_NO_ERROR", "-DLFS_NO_ASSERT"),
    ),
    Library("kokke/tiny-AES-c", "v1.0.0", ("aes.c",)),
    Library("DaveGamble/cJSON", "v1.7.18", ("cJSON.c",)),
    Library(
        "FreeRTOS/coreMQTT",
        "v2.3.1",
        ("source/core_mqtt_serializer.c", "source/core_mqtt_state.c"),
        ("-Isource/include", "-Isource/interface", "-DMQTT_DO_NOT_USE_CUSTOM_CONFIG"),
    ),
]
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


def files(run: Bench) -> Iterator[tuple[Library, Path, Path, str, str]]:
    """Each file with its library and folder, for each build."""
    for library in LIBRARIES:
        folder = run.checkout(library.repository, library.commit)
        for source in (it for pattern in library.sources for it in sorted(folder.glob(pattern))):
            for compiler, level in BUILDS:
                name = f"{library.repository} {source.name} {compiler} {level}"
                if re.search(run.options.match, name):
                    yield library, folder, source.relative_to(folder), compiler, level


def validate(run: Bench, folder: Path, *arguments: str | Path) -> dict[str, Any]:
    limit = f"--function-timeout={run.options.timeout}"
    command = [run.options.rotor, "validate", "--json", limit, *arguments]
    table = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout)
    if "error" in table:
        sys.exit(table["error"])
    return dict(table)


def functions(run: Bench) -> None:
    """A static function without a proof of its own counts as not proved."""
    proved, total, causes = Counter[Any](), Counter[Any](), Counter[str]()
    names = defaultdict[str, set[tuple[Path, str]]](set)
    for library, folder, source, compiler, level in files(run):
        table = validate(run, folder, source, "--compiler", compiler, "--", level, *library.flags)
        statics = (it for it in table["skipped"] if "static" in it["reason"])
        for row in [*table["functions"], *statics]:
            verdict, key = row.get("verdict", "unknown"), (library.repository, compiler, level)
            names[library.repository].add((source, row["function"]))
            total[key] += 1
            proved[key] += verdict == "proved"
            if verdict != "proved":
                reason = row.get("reason") or "a difference is reported"
                cause = next(it for it, pattern in CAUSES.items() if re.search(pattern, reason))
                causes["Reported as different" if verdict == "reachable" else cause] += 1
                place = f"{source.name} {compiler} {level} {row['function']}"
                print(f"<!-- {place} {row.get('elapsed', 0):.1f}: {reason} -->", flush=True)
    print(f"| Library | Functions | {' | '.join(map(' '.join, BUILDS))} |")
    print("| --- |" + " --: |" * (1 + len(BUILDS)))
    for name, own in names.items():
        cells = (f"{proved[name, *it]} of {total[name, *it]}" for it in BUILDS)
        print(f"| {name.partition('/')[2]} | {len(own)} | {' | '.join(cells)} |")
    print(f"\n{proved.total()} of {total.total()} are proved.\n\n| Cause | Functions |\n| --- | --: |")
    for cause, count in causes.most_common():
        print(f"| {cause} | {count} |")


def main() -> None:
    parts = {"functions": functions}
    parser = flags(__doc__, list(parts))
    parser.set_defaults(timeout=10)
    with bench(parser) as run:
        parts[run.options.part](run)


if __name__ == "__main__":
    main()
