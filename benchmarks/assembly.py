"""Changes one instruction of a compiler's assembly.

As a program, `assembly.py ORIGINAL MUTANT OTHER` makes the same change in the file OTHER, if the
function has the same instructions there.
"""

import random
import re
import sys
from pathlib import Path

SLIPS = (
    "add sub, addw subw, addw add, addiw addi, and or, andi ori, xor or, beq bne, beqz bnez, "
    "blt bge, blt bltu, bge bgeu, bltu bleu, bgtu bgeu, lbu lb, lh lhu, lw lwu, ld lw, sd sw, "
    "sw sh, sh sb, srli srai, srliw sraiw, slli srli, slliw srliw, divw divuw, remuw remw"
)
# Its number depends on the rest of the file.
LABEL = re.compile(r"\.L[\w.]+")


def functions(lines: list[str]) -> dict[str, list[int]]:
    """The positions of the instructions of each function."""
    found, body = dict[str, list[int]](), list[int]()
    for position, line in enumerate(lines):
        if start := re.match(r"\t\.type\t([\w.]+), ?@function", line):
            body = found.setdefault(start[1], [])
        elif re.match(r"\t[a-z]", line):
            body.append(position)
    return found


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


def transplant(original: list[str], mutant: list[str], other: list[str]) -> None:
    def code(lines: list[str], body: list[int]) -> list[str]:
        return [LABEL.sub("", lines[it]) for it in body]

    theirs = functions(other)
    for name, body in functions(original).items():
        if code(original, body) == code(other, theirs.get(name, [])):
            for own, position in zip(body, theirs.get(name, []), strict=True):
                if mutant[own] != original[own]:
                    label = LABEL.search(other[position])
                    other[position] = LABEL.sub(label[0] if label else "", mutant[own])


if __name__ == "__main__":
    paths = [Path(it) for it in sys.argv[1:]]
    original, mutant, other = (it.read_text().splitlines() for it in paths)
    transplant(original, mutant, other)
    paths[2].write_text("\n".join([*other, ""]))
