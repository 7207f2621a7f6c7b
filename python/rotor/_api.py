"""Questions about the functions of a RISC-V binary."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Literal, TypeAlias

from rotor._binary import Binary
from rotor._models import Engine
from rotor._native import Options, Question
from rotor._result import Result, timed

Comparison: TypeAlias = Literal[
    "eq", "neq", "slt", "slte", "sgt", "sgte", "ult", "ulte", "ugt", "ugte"
]


class RotorAPI:
    """Asks about every call of a function, which is given by name or by address.

    A question looks at steps 0 to `bound`, or else to `default_bound`. With neither, or with
    `unbounded`, it seeks a final answer. `timeout` is in seconds, and `assume` holds C expressions
    that are true at entry. `memory_limit` is in MB, and counts the whole process.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        default_bound: int | None = None,
        *,
        jobs: int | None = None,
        memory_limit: int | None = None,
        seed: int = 0,
    ) -> None:
        self.binary = Binary(path)
        self.default_bound = default_bound
        self._jobs = jobs
        self._memory_limit = memory_limit
        self._seed = seed

    def __enter__(self) -> RotorAPI:
        return self

    def __exit__(self, *_: object) -> None:
        """No file or process is held between questions."""

    def can_reach(
        self,
        function: str | int,
        target_pc: int | str,
        bound: int | None = None,
        timeout: float | None = None,
        unbounded: bool = False,
        *,
        assume: str | Sequence[str] = (),
    ) -> Result:
        """Can a call come to `target_pc`: an address, a `FILE:LINE` or a symbol?"""
        question = Question.reach(_place(function), _place(target_pc))
        return self._ask(question, assume, self._bound(bound, unbounded), timeout)

    def cegar_reach(
        self,
        function: str | int,
        target_pc: int | str,
        timeout: float | None = None,
        *,
        assume: str | Sequence[str] = (),
    ) -> Result:
        """The same at any depth, by abstraction refinement."""
        question = Question.reach(_place(function), _place(target_pc))
        return self._ask(question, assume, None, timeout, "cegar")

    def verify(
        self,
        function: str | int,
        register: int | str | None = None,
        comparison: Comparison | None = None,
        rhs: int | None = None,
        bound: int | None = None,
        timeout: float | None = None,
        unbounded: bool = False,
        *,
        ensures: str | None = None,
        assume: str | Sequence[str] = (),
    ) -> Result:
        """Can a call return while the comparison, or the C expression `ensures`, is false?"""
        condition = _condition(register, comparison, rhs, ensures)
        question = Question.ensures(_place(function), condition)
        return self._ask(question, assume, self._bound(bound, unbounded), timeout)

    def find_input(
        self,
        function: str | int,
        register: int | str | None = None,
        comparison: Comparison | None = None,
        rhs: int | None = None,
        bound: int | None = None,
        timeout: float | None = None,
        unbounded: bool = False,
        *,
        such_that: str | None = None,
        assume: str | Sequence[str] = (),
    ) -> Result:
        """Can a call return while the comparison, or the C expression `such_that`, is true?"""
        condition = _condition(register, comparison, rhs, such_that)
        question = Question.find_input(_place(function), condition)
        return self._ask(question, assume, self._bound(bound, unbounded), timeout)

    def are_equivalent(
        self,
        other_binary_path: str | os.PathLike[str],
        function: str | int,
        function_b: str | int | None = None,
        output_register: int | str | None = None,
        bound: int | None = None,
        timeout: float | None = None,
        unbounded: bool = False,
        *,
        assume: str | Sequence[str] = (),
    ) -> Result:
        """Can the other binary's function end differently? `reachable` means that it can.

        The result and the caller's memory are compared, or else only `output_register`.
        """
        question = Question.equivalent(
            _place(function),
            Binary(other_binary_path)._program,
            _place(function if function_b is None else function_b),
            None if output_register is None else str(output_register),
        )
        return self._ask(question, assume, self._bound(bound, unbounded), timeout)

    def _bound(self, bound: int | None, unbounded: bool) -> int | None:
        if unbounded:
            return None
        return self.default_bound if bound is None else bound

    def _ask(
        self,
        question: Question,
        assume: str | Sequence[str],
        bound: int | None,
        timeout: float | None,
        engine: Engine = "auto",
    ) -> Result:
        assumptions = [assume] if isinstance(assume, str) else list(assume)
        options = Options(
            bound=bound,
            timeout=timeout,
            memory_limit=self._memory_limit,
            jobs=self._jobs,
            seed=self._seed,
            engine=engine,
            property=None,
            certificate=False,
        )
        return timed(lambda: self.binary._program.ask(question, assumptions, options))


def _place(place: int | str) -> str:
    return place if isinstance(place, str) else hex(place)


def _condition(
    register: int | str | None, comparison: str | None, rhs: int | None, expression: str | None
) -> str | tuple[str, str, str]:
    if expression is not None and (register, comparison, rhs) == (None, None, None):
        return expression
    if expression is None and register is not None and comparison is not None and rhs is not None:
        return str(register), comparison, f"{rhs:d}"
    raise TypeError("give either a register with a comparison and rhs, or a C expression")
