"""What a question comes to."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from rotor._native import Trace

Verdict: TypeAlias = Literal["reachable", "proved", "unreachable", "unknown"]

_INTEGER_REGISTERS = 32


@dataclass(frozen=True, kw_only=True)
class Result:
    """An answer, whose evidence has been checked. What does not apply is `None` or empty."""

    verdict: Verdict
    bound: int | None
    """The bound that was asked for; with `unknown`, the last step that is known to be safe."""
    step: int | None
    """The last step of the counterexample, counted from zero."""
    elapsed: float
    """Wall time in seconds."""
    backend: str
    """The engine that answered."""
    configuration: str = ""
    """The same with its variant, as the portfolio names it."""
    meaning: str
    """What the verdict means for this question, in plain words."""
    reason: str | None
    """Why the verdict is `unknown`."""
    property: str | None
    """The property of a model that fails, or else the one that was asked about."""
    vacuous: bool
    """Whether nothing is reached only because nothing satisfies the assumptions."""
    invariant: str | None = field(repr=False)
    """Why a proof holds, for people."""
    initial_regs: dict[int | str, int] = field(repr=False)
    """The unsigned value of each register at entry, by number. `a0` and `x10` work as keys too."""
    inputs: dict[str, str]
    """The arguments and the memory that the call reads, as their source types show them."""
    trace: Trace | None = field(repr=False)
    """The counterexample to a question on a binary."""
    witness: str | None = field(repr=False)
    """The counterexample to a model, in the format of btor2tools."""
    certificate: str | None = field(repr=False)
    """The proof of a model as a witness circuit, if that was asked for."""
    assumptions: list[str] = field(repr=False)
    """What a question on a binary takes for granted."""
    warnings: list[str]


class _Registers(dict[int | str, int]):
    """Lists each register once, by number, and also answers to its names."""

    def __init__(self, from_ra_on: Sequence[tuple[str, int]]) -> None:
        numbered = list(enumerate(from_ra_on[: _INTEGER_REGISTERS - 1], start=1))
        super().__init__((number, value) for number, (_, value) in numbered)
        self._by_name = dict(from_ra_on) | {f"x{number}": value for number, (_, value) in numbered}

    def __missing__(self, name: str) -> int:
        return self._by_name[name]


def timed(ask: Callable[[], dict[str, Any]]) -> Result:
    """Asks the native module, and makes a `Result` of the fields that it gives."""
    start = time.perf_counter()
    fields = ask()
    fields["initial_regs"] = _Registers(fields["initial_regs"])
    fields["inputs"] = dict(fields["inputs"])
    return Result(elapsed=time.perf_counter() - start, **fields)
