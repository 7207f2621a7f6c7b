#!/usr/bin/env python3
"""Runs rotor beside CBMC on real parsers, and looks for their published bugs.

The libraries are cloned from GitHub. The tools take turns on one core, and the output is Markdown.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
LENGTHS = [2**power for power in range(9)]


@dataclass(frozen=True)
class Library:
    repository: str
    commit: str
    sources: tuple[str, ...] = ()
    headers: tuple[str, ...] = (".",)
    defines: tuple[str, ...] = ()
    # The longest loop that does not depend on the input, which CBMC has to be told.
    rounds: int = 0


CJSON = Library("DaveGamble/cJSON", "v1.7.18", ("cJSON.c",), rounds=6)
JSMN = Library("zserge/jsmn", "25647e6", rounds=5)
CORE_JSON = Library(
    "FreeRTOS/coreJSON", "v3.3.0", ("source/core_json.c",), ("source/include",), rounds=6
)
CORE_MQTT = Library(
    "FreeRTOS/coreMQTT",
    "v2.3.1",
    ("source/core_mqtt_serializer.c",),
    ("source/include", "source/interface"),
    ("MQTT_DO_NOT_USE_CUSTOM_CONFIG",),
)
LITTLEFS = Library(
    "littlefs-project/littlefs",
    "v2.9.3",
    ("lfs.c", "lfs_util.c"),
    defines=("LFS_NO_DEBUG", "LFS_NO_WARN", "LFS_NO_ERROR"),
    rounds=33,
)
HARNESSES = {
    "cjson_minify": CJSON,
    "cjson_parse": CJSON,
    "jsmn_parse": JSMN,
    "jsmn_count": JSMN,
    "corejson_validate": CORE_JSON,
    "corejson_search": CORE_JSON,
    "coremqtt_publish": CORE_MQTT,
    "coremqtt_ack": CORE_MQTT,
    "littlefs_mount": LITTLEFS,
}
# Each bug of cJSON with its harness, its free bytes, and the commits before and after its fix.
BUGS = {
    "CVE-2016-10749": ("cjson_parse_string", 2, ("94df772^", "94df772")),
    "Over-read in `parse_string`": ("cjson_parse_string", 2, ("a167d9e^", "a167d9e")),
    # The first fix brought an endless loop, which the second has ended.
    "CVE-2019-11834, CVE-2019-11835": ("cjson_minify", 4, ("a43fa56^", "08d2bc7")),
    "CVE-2023-53154": ("cjson_parse", 6, ("3ef4e4e^", "3ef4e4e")),
}


@dataclass
class Bench:
    rotor: str
    cbmc: str
    clones: Path
    scratch: Path
    timeout: int

    def checkout(self, library: Library) -> Path:
        clone = self.clones / library.repository.partition("/")[2]
        if not clone.exists():
            url = f"https://github.com/{library.repository}"
            subprocess.run(["git", "clone", "--quiet", "--bare", url, clone], check=True)
        folder = self.scratch / f"{clone.name}-{library.commit}"
        if not folder.exists():
            archive = subprocess.check_output(["git", "-C", clone, "archive", library.commit])
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(folder)
        return folder

    def arguments(self, harness: str, library: Library, length: int) -> list[str]:
        folder = self.checkout(library)
        return [
            str(HERE / f"{harness}.c"),
            *(str(folder / source) for source in library.sources),
            *(f"-I{folder / header}" for header in library.headers),
            *(f"-D{define}" for define in (*library.defines, f"N={length}")),
        ]

    def output(self, command: list[str]) -> str:
        try:
            run = subprocess.run(command, capture_output=True, text=True, timeout=self.timeout)
        except subprocess.TimeoutExpired:
            return ""
        return run.stdout

    def ask_rotor(self, harness: str, library: Library, length: int) -> str:
        command = [self.rotor, "check", "--json", *self.arguments(harness, library, length)]
        answer = json.loads(self.output(command) or "{}")
        if "error" in answer:
            sys.exit(answer["error"])
        return str(answer.get("check") or answer.get("verdict") or "unknown")

    def ask_cbmc(self, harness: str, library: Library, length: int) -> str:
        unwind = str(max(length + 2, library.rounds))
        flags = ["--unwind", unwind, "--no-malloc-may-fail", "--object-bits", "12"]
        lines = self.output([self.cbmc, *flags, *self.arguments(harness, library, length)])
        failures = [line for line in lines.splitlines() if line.endswith(": FAILURE")]
        if "VERIFICATION" not in lines or any("unwinding assertion" in it for it in failures):
            return "unknown"
        return "fails" if failures else "proved"

    def longest(self, ask: Callable[[str, Library, int], str], harness: str) -> str:
        """The last of the lengths that gets an answer, with its time."""
        best = "0"
        for length in LENGTHS:
            start = time.monotonic()
            answer = ask(harness, HARNESSES[harness], length)
            if answer == "unknown":
                break
            best = f"{length} ({answer}, {time.monotonic() - start:.1f} s)"
        return best

    def compare(self, harnesses: list[str]) -> None:
        print("| Harness | rotor | CBMC |\n| --- | --: | --: |")
        for harness in harnesses:
            own, peer = (self.longest(ask, harness) for ask in (self.ask_rotor, self.ask_cbmc))
            print(f"| `{harness}` | {own} | {peer} |", flush=True)

    def find_bugs(self) -> None:
        print("| Bug | Harness | Bytes | Before its fix | After |\n| --- | --- | --: | --- | --- |")
        for bug, (harness, length, commits) in BUGS.items():
            versions = (replace(CJSON, commit=commit) for commit in commits)
            before, after = (self.ask_rotor(harness, it, length) for it in versions)
            print(f"| {bug} | `{harness}` | {length} | {before} | {after} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["compare", "bugs"])
    parser.add_argument("--rotor", default="rotor")
    parser.add_argument("--cbmc", default="cbmc")
    parser.add_argument("--clones", type=Path, help="where clones are kept between runs")
    parser.add_argument("--timeout", type=int, default=60, help="seconds for each run")
    parser.add_argument("--match", default="", help="only the harnesses that have this text")
    options = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        clones = options.clones or scratch
        bench = Bench(options.rotor, options.cbmc, clones, scratch, options.timeout)
        if options.part == "bugs":
            bench.find_bugs()
        else:
            bench.compare([it for it in HARNESSES if options.match in it])


if __name__ == "__main__":
    main()
