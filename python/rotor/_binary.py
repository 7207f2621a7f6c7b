"""The contents of an ELF file."""

import os
from dataclasses import dataclass
from pathlib import Path

from rotor._native import Program, RotorError


@dataclass(frozen=True, kw_only=True)
class Function:
    """A function in the symbol table. `end` is the address after its last byte."""

    name: str
    start: int
    end: int


class Binary:
    """A RISC-V executable, shared library or object file. It is read once, when this is made."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._program = Program(path)
        self.path = Path(path)
        self.xlen = self._program.xlen
        self.entry = self._program.entry
        self.functions = tuple(
            Function(name=name, start=start, end=start + size)
            for name, start, size in self._program.functions()
        )

    def function(self, name: str) -> Function:
        """The function that a question means by `name`. Raises `RotorError` if there is none."""
        start = self._program.address_of(name)
        aliases = [function for function in self.functions if function.start == start]
        if not aliases:
            raise RotorError(f"{self.path}: `{name}` is not a function in the symbol table")
        return next((function for function in aliases if function.name == name), aliases[0])
