"""Changes one instruction of a build until QEMU shows a difference, and has rotor validate that."""

import os
import random
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import Bench
from libraries import Build, builds

TARGET = ["-march=rv64imafdc", "-mabi=lp64d"]
GCC = ["riscv64-unknown-elf-gcc", *TARGET]
COMPILERS = {"gcc": GCC, "clang": ["clang", "--target=riscv64-unknown-elf", *TARGET]}
DRIVERS = Path(__file__).parent / "drivers"
# Stands in for a compiler. For the optimised build it gives the object beside it. Without one, it
# leaves the assembly there. No optimisation is to blame, so it fails at the search for one.
COMPILER = """#!/bin/sh
here=$(dirname "$0")
case " $* " in
  *" --help=optimizers "* | *" -opt-bisect-limit="*) exit 1;;
  *" -O"[2s]" "*"-DMUTANT "*" -c "*" -o "*".o ")
    for object; do :; done
    [ -e "$here/code.o" ] && exec cp "$here/code.o" "$object"
    {real} "$@" -S && mv "$object" "$here/code.s";;
  *" -DMUTANT "*" -c "*" -o "*".o ") exit 1;;
esac
exec {real} "$@"
"""
SLIPS = (
    "add sub, addw subw, addw add, addiw addi, and or, andi ori, xor or, beq bne, beqz bnez, "
    "blt bge, blt bltu, bge bgeu, bltu bleu, bgtu bgeu, lbu lb, lh lhu, lw lwu, ld lw, sd sw, "
    "sw sh, sh sb, srli srai, srliw sraiw, slli srli, slliw srliw, divw divuw, remuw remw"
)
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

    def entries(self, function: str) -> list[str]:
        """Those that lead to `function` and that other files can call, the nearest first."""
        found = [function]
        for callee in found:
            use = re.compile(rf"[\t(,]{re.escape(callee)}(\)|$)")
            for caller, body in self.functions.items():
                if caller not in found and any(use.search(self.lines[it]) for it in body):
                    found.append(caller)
        text = "\n".join(self.lines)
        exported = set(re.findall(r"\.globl\t(\w+)", text))
        pointed_to = set(re.findall(r"%lo\((\w+)\)", text))
        found = [it for it in found if it in exported | pointed_to]
        return found[:1] if function in found else found


def validate(run: Bench, build: Build, folder: Path, options: list[str]) -> dict[str, Any]:
    """The answer on `build`, with the code in `folder` in its place."""
    name = COMPILERS[build.compiler][0]
    (folder / name).write_text(COMPILER.format(real=shutil.which(name)))
    (folder / name).chmod(0o755)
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
    functions, body = dict[str, list[int]](), list[int]()
    for position, line in enumerate(lines):
        if start := re.match(r"\t\.type\t([\w.]+), ?@function", line):
            body = functions.setdefault(start[1], [])
        elif re.match(r"\t[a-z]", line):
            body.append(position)
    return Compiled(build, folder, lines, functions)


def mutate(line: str, rng: random.Random) -> str:
    """Another operation, another number, another register, or nothing at all."""
    operation, _, operands = line.partition("#")[0].strip().partition("\t")
    pairs = [it.split() for it in SLIPS.split(",")]
    slips = [b for pair in pairs for a, b in (pair, pair[::-1]) if a == operation]
    numbers = list(re.finditer(r"(?<![\w.])-?\d+", operands))
    registers = list(re.finditer(r"\b[as][0-7]\b", operands))
    kind = rng.choices(range(4), [1, 2 * bool(slips), 2 * bool(numbers), 2 * bool(registers)])[0]
    if kind < 2:
        return f"\t{rng.choice(slips)}\t{operands}" if kind else "\tnop"
    old = rng.choice(numbers if kind == 2 else registers)
    new = int(old[0]) + rng.choice([1, -1]) if kind == 2 else f"a{rng.randrange(6)}"
    return f"\t{operation}\t{operands[: old.start()]}{new}{operands[old.end() :]}"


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
                lines[position] = mutate(line, rng)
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
        entries, answer = file.entries(function), {}
        for asked in filter(None, [entries[:NEAREST], entries[NEAREST:]]):
            options = [
                "--jobs=1",
                f"--function-timeout={self.run.options.timeout}",
                *(f"--function={it}" for it in asked),
            ]
            answer = validate(self.run, file.build, folder, options)
            if answer["verdict"] != "proved":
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
