"""The types of the native module, which is built from `python/src`."""

import os
from typing import Any, TypeAlias, final

__all__ = ["VERSION", "Options", "Program", "Question", "RotorError", "Trace", "solve_btor2"]

_Path: TypeAlias = str | os.PathLike[str]
_Condition: TypeAlias = str | tuple[str, str, str]

VERSION: str

class RotorError(Exception): ...

@final
class Trace:
    def to_markdown(self) -> str: ...
    def to_json(self) -> str: ...
    def to_sarif(self) -> str: ...

@final
class Options:
    def __new__(
        cls,
        *,
        bound: int | None,
        timeout: float | None,
        memory_limit: int | None,
        jobs: int | None,
        seed: int,
        engine: str,
        property: str | None,
        certificate: bool,
    ) -> Options: ...

@final
class Question:
    @staticmethod
    def reach(function: str, target: str) -> Question: ...
    @staticmethod
    def ensures(function: str, condition: _Condition) -> Question: ...
    @staticmethod
    def find_input(function: str, condition: _Condition) -> Question: ...
    @staticmethod
    def equivalent(
        function: str, other: Program, other_function: str, register: str | None
    ) -> Question: ...

@final
class Program:
    def __new__(cls, path: _Path) -> Program: ...
    @property
    def xlen(self) -> int: ...
    @property
    def entry(self) -> int: ...
    def functions(self) -> list[tuple[str, int, int]]: ...
    def address_of(self, function: str) -> int | None: ...
    def ask(
        self, question: Question, assumptions: list[str], options: Options
    ) -> dict[str, Any]: ...

def solve_btor2(path: _Path, options: Options) -> dict[str, Any]: ...
