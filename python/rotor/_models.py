"""Questions about BTOR2 models."""

import os
from typing import Literal, TypeAlias

from rotor import _native
from rotor._result import Result, timed

Engine: TypeAlias = Literal["auto", "bmc", "kind", "ic3", "bvdd", "cegar"]


def solve_btor2(
    path: str | os.PathLike[str],
    bound: int | None = None,
    timeout: float | None = None,
    *,
    property: str | None = None,
    engine: Engine = "auto",
    certificate: bool = False,
    jobs: int | None = None,
    memory_limit: int | None = None,
    seed: int = 0,
) -> Result:
    """Decides whether a property of a model fails. The file may be packed with gzip or xz.

    The arguments are the flags of `rotor solve-btor2`. `memory_limit` is in MB, and counts the
    whole process.
    """
    options = _native.Options(
        bound=bound,
        timeout=timeout,
        memory_limit=memory_limit,
        jobs=jobs,
        seed=seed,
        engine=engine,
        property=property,
        certificate=certificate,
    )
    return timed(lambda: _native.solve_btor2(path, options))
