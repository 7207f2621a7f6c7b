"""Changes one instruction of a build until QEMU shows a difference, and has rotor validate that."""

import os
import random
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import assembly
from common import Bench
from libraries import Build, builds

TARGET = ["-march=rv64imafdc", "-mabi=lp64d"]
GCC = ["riscv64-unknown-elf-gcc", *TARGET]
COMPILERS = {"gcc": GCC, "clang": ["clang", "--target=riscv64-unknown-elf", *TARGET]}
DRIVERS = Path(__file__).parent / "drivers"
# Stands in for a compiler. For the optimised build it gives the object beside it. Without one, it
# leaves the assembly there. No optimisation is to blame, so it fails at the search for one. The
# build in which rotor takes the address of a static function is a true one, and gets the fault only
# if the code is the same.
COMPILER = """#!/bin/sh
here=$(dirname "$0")
for object; do :; done
case " $* " in
  *" --help=optimizers "* | *" -opt-bisect-limit="*) exit 1;;
  *" -O"[2s]" "*"-DMUTANT "*" -c "*"/escaping.c -o "*".o ")
    if [ ! -e "$here/escaping.s" ]; then
      {real} "$@" -S && mv "$object" "$here/escaping.s" || exit
      {transplant} "$here/original.s" "$here/code.s" "$here/escaping.s"
    fi
    exec {real} {target} -c "$here/escaping.s" -o "$object";;
  *" -O"[2s]" "*"-DMUTANT "*" -c "*" -o "*".o ")
    [ -e "$here/code.o" ] && exec cp "$here/code.o" "$object"
    {real} "$@" -S && mv "$object" "$here/code.s";;
  *" -DMUTANT "*" -c "*" -o "*".o ") exit 1;;
esac
exec {real} "$@"
"""
# How many instructions of a function are tried before another is drawn.
TRIES = 4
# How many of the functions that lead to a static one are asked about at first.
NEAREST = 2


@dataclass
class Compiled:
    build: Build
    folder: Path
    lines: list[str]
    # The positions of the instructions of each function.
    functions: dict[str, list[int]]

    def entry_points(self) -> set[str]:
        """The symbols that are exported, or whose address is taken."""
        return set(re.findall(r"(?:\.globl\t|%lo\()(\w+)", "\n".join(self.lines)))

    def questions(self, function: str) -> list[list[str]]:
        """The functions that lead to `function`, in the groups in which they are asked about.

        The nearest static one of the source comes first, and then those that other files can call.
        """
        found = [function]
        for callee in found:
            use = re.compile(rf"[\t(,]{re.escape(callee)}(\)|$)")
            for caller, body in self.functions.items():
                if caller not in found and any(use.search(self.lines[it]) for it in body):
                    found.append(caller)
        entry_points = self.entry_points()
        entries = [it for it in found if it in entry_points]
        if function in entries:
            return [[function]]
        nearest = next(it for it in found if "." not in it)
        groups = [[] if nearest in entries else [nearest], entries[:NEAREST], entries[NEAREST:]]
        return list(filter(None, groups))


def validate(run: Bench, build: Build, folder: Path, options: list[str]) -> dict[str, Any]:
    """The answer on `build`, with the code in `folder` in its place."""
    name, *target = COMPILERS[build.compiler]
    script = COMPILER.format(
        real=shlex.quote(str(shutil.which(name))),
        target=shlex.join([*target, "-mno-relax"]),
        transplant=shlex.join([sys.executable, assembly.__file__]),
    )
    (folder / name).write_text(script)
    (folder / name).chmod(0o755)
    (folder / "escaping.s").unlink(missing_ok=True)
    return build.validate(run, options, ["-DMUTANT"], folder)


def assemble(build: Build, folder: Path) -> bool:
    command = [*COMPILERS[build.compiler], "-mno-relax", "-c", "code.s"]
    return subprocess.run(command, cwd=folder, stderr=subprocess.DEVNULL).returncode == 0


def compiled(run: Bench, build: Build) -> Compiled:
    folder = run.scratch / str(build).replace(" ", "_")
    folder.mkdir()
    validate(run, build, folder, ["--function-timeout=0.001"])
    assert assemble(build, folder), build
    lines = (folder / "code.s").read_text().splitlines()
    return Compiled(build, folder, lines, assembly.functions(lines))


class Campaign:
    def __init__(self, run: Bench) -> None:
        self.run = run
        self.files = [compiled(run, it) for it in builds(run)]
        self.drivers = {it.build.library: self.driver(it.build) for it in self.files}
        self.right = {it.build.library: self.behaviour(it, it.folder) for it in self.files}
        for it in self.files:
            right = self.right[it.build.library]
            assert right and right[0] == 0 and self.behaviour(it, it.folder) == right, it.build
        self.functions = [(it, name) for it in self.files for name in it.functions]

    def driver(self, build: Build) -> list[Path]:
        """The objects that all builds of a library are linked with."""
        library, folder = build.library, self.run.scratch / f"{build.library.name}-driver"
        if not folder.exists():
            folder.mkdir()
            for source in [DRIVERS / f"{library.name}.c", *map(Path, library.others)]:
                command = [*GCC, "--specs=picolibc.specs", "-O1", "-fno-builtin", "-I.", "-c"]
                command += [*library.flags, str(source), "-o", f"{folder / source.stem}.o"]
                subprocess.run(command, cwd=build.folder, check=True)
        return sorted(folder.glob("*.o"))

    def behaviour(self, file: Compiled, folder: Path) -> tuple[int, bytes] | None:
        """How the driver ends with the code in `folder` for that of `file`, if it does."""
        own = file.build
        rest = [
            it.folder / "code.o"
            for it in self.files
            if (it.build.library, it.build.compiler, it.build.level)
            == (own.library, own.compiler, own.level)
            and it is not file
        ]
        link = [*GCC, "--specs=picolibc.specs", "-nostartfiles", f"-T{DRIVERS}/layout.ld"]
        link += [
            "-Wl,--no-relax",
            "code.o",
            *map(str, rest + self.drivers[own.library]),
            "-o",
            "driver",
        ]
        if subprocess.run(link, cwd=folder, stderr=subprocess.DEVNULL).returncode:
            return None
        try:
            command = ["sh", "-c", "ulimit -c 0; exec qemu-riscv64 driver"]
            ended = subprocess.run(command, cwd=folder, capture_output=True, timeout=1)
        except subprocess.TimeoutExpired:
            return None
        return ended.returncode, ended.stdout

    def verdict(self, seed: int) -> tuple[str, str]:
        """The library of the mutant with this `seed`, and what rotor says of it."""
        rng, folder = random.Random(seed), self.run.scratch / f"mutant-{seed}"
        folder.mkdir()
        while True:
            file, function = rng.choice(self.functions)
            right = self.right[file.build.library]
            for position in rng.choices(file.functions[function], k=TRIES):
                line, lines = file.lines[position], file.lines.copy()
                lines[position] = assembly.mutate(line, rng)
                (folder / "code.s").write_text("\n".join([*lines, ""]))
                if assemble(file.build, folder) and self.behaviour(file, folder) not in (
                    None,
                    right,
                ):
                    answer = self.ask(file, function, folder)
                    reasons = [it["reason"] for it in answer["functions"] if it["reason"]]
                    change = " ".join(f"`{line}` as `{lines[position]}`".split())
                    place, verdict = f"{seed} {file.build} {function}", answer["verdict"]
                    print(f"<!-- {place} {change}: {verdict} {reasons[:1]} -->", flush=True)
                    return file.build.library.name, verdict

    def ask(self, file: Compiled, function: str, folder: Path) -> dict[str, Any]:
        """A mutant counts as proved if all functions that other files can call are."""
        shutil.copy(file.folder / "code.s", folder / "original.s")
        answer = {}
        for asked in file.questions(function):
            options = [
                "--jobs=1",
                f"--function-timeout={self.run.options.timeout}",
                *(f"--function={it}" for it in asked),
            ]
            answer = validate(self.run, file.build, folder, options)
            is_callable = asked[0] in file.entry_points()
            if answer["verdict"] == "reachable" or (is_callable and answer["verdict"] != "proved"):
                break
        return answer


def mutants(run: Bench) -> None:
    campaign = Campaign(run)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        counts = Counter(pool.map(campaign.verdict, range(run.options.count)))
    verdicts = ["reachable", "unknown", "proved"]
    print(f"| Library | {' | '.join(verdicts)} |\n| --- | --: | --: | --: |")
    for name in dict.fromkeys(it.build.library.name for it in campaign.files):
        print(f"| {name} | {' | '.join(str(counts[name, it]) for it in verdicts)} |")
