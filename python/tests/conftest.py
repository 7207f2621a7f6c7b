import subprocess
from pathlib import Path

import pytest

SOURCE = """
int add2(int a, int b) { return a + b; }
int sign(int x) { return (x > 0) - (x < 0); }
int halve(int x) { return HALVE; }
unsigned counted(unsigned rounds) {
    volatile unsigned up = 0, down = rounds;
    while (down != 0) { down--; up++; }
    return up;
}
"""

ENDLESS = """\
1 sort bitvec 1
2 sort bitvec 64
3 zero 2
4 state 2
5 init 2 4 3
6 inc 2 4
7 next 2 4 6
8 redand 1 4
9 bad 8
"""


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def binaries(tmp_path_factory):
    """Two builds that differ in `halve` alone."""
    folder = tmp_path_factory.mktemp("binaires à vérifier")
    (folder / "functions.c").write_text(SOURCE)
    for name, halve in [("old.elf", "x / 2"), ("new.elf", "x >> 1")]:
        flags = ["-march=rv64im", "-mabi=lp64", "-O2", "-g", "-nostdlib", "-Wl,-e,add2"]
        command = ["riscv64-unknown-elf-gcc", *flags, f"-DHALVE={halve}", "functions.c", "-o", name]
        subprocess.run(command, cwd=folder, check=True)
    return folder / "old.elf", folder / "new.elf"


@pytest.fixture
def endless(tmp_path):
    """A counter that takes too long to come to its bad state."""
    path = tmp_path / "endless.btor2"
    path.write_text(ENDLESS)
    return path
