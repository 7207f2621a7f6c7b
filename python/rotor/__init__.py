"""A model checker for BTOR2 models and RISC-V binaries.

Ask about the functions of a binary through `RotorAPI`, and about a model with `solve_btor2`.
Other threads run while a call does, and Ctrl-C stops it.
"""

from rotor._api import Comparison, RotorAPI
from rotor._binary import Binary, Function
from rotor._models import Engine, solve_btor2
from rotor._native import VERSION, RotorError, Trace
from rotor._result import Result, Verdict

__version__ = VERSION
__all__ = [
    "Binary",
    "Comparison",
    "Engine",
    "Function",
    "Result",
    "RotorAPI",
    "RotorError",
    "Trace",
    "Verdict",
    "solve_btor2",
]
