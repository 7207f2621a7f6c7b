"""The tool definition for BenchExec: `<benchmark tool="rotor.benchexec">`.

It runs `rotor check` on a program and `rotor solve` on a design, unless the first option names
another command. A property file in the format of SV-COMP chooses the checks.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchexec import result
from benchexec.tools.template import BaseTool2, UnsupportedFeatureException

# rotor polls its memory, so it needs room to give up before BenchExec kills it.
_USABLE_MEMORY = 0.95

_RESULTS: dict[str, str] = {
    "proved": result.RESULT_TRUE_PROP,
    "reachable": result.RESULT_FALSE_PROP,
    # It says nothing of the steps beyond the bound.
    "unreachable": result.RESULT_UNKNOWN,
    "unknown": result.RESULT_UNKNOWN,
}

_SOURCE_SUFFIXES = {".c", ".i", ".cc", ".cpp", ".cxx", ".c++", ".C", ".ll", ".bc"}
# By the magic number of an ELF file and its class.
_ELF_DATA_MODELS = {b"\x7fELF\x01": "ILP32", b"\x7fELF\x02": "LP64"}
# A line of a property file, without its blanks.
_SPECIFICATION = re.compile(r"CHECK\(init\((\w+)\(\)\),LTL\((.+)\)\)")


@dataclass(frozen=True)
class _Violation:
    """The failures of one check that violate a property: those whose cause has these words."""

    check: str
    status: str
    cause: str = ""


@dataclass(frozen=True)
class _Property:
    """A property of SV-COMP in terms of rotor's checks."""

    violations: tuple[_Violation, ...]
    is_provable: bool = True

    @property
    def flag(self) -> str:
        # A run ends at a disabled check, so without this a deep recursion would count as safe.
        checks = [*(violation.check for violation in self.violations), "stack-overflow"]
        return f"--check={','.join(checks)}"


_CALL = _Property((_Violation("assertion", result.RESULT_FALSE_REACH, "the error function"),))
_OVERFLOW = (
    _Violation("undefined-behaviour", result.RESULT_FALSE_OVERFLOW, "signed arithmetic"),
    _Violation("division-overflow", result.RESULT_FALSE_OVERFLOW),
)
_DEREF = tuple(
    _Violation(check, result.RESULT_FALSE_DEREF)
    for check in ["null-pointer", "out-of-bounds", "use-after-free", "write-to-constant"]
)
_FREE = (_Violation("invalid-free", result.RESULT_FALSE_FREE),)

# By the sorted formulas of a property file.
_PROPERTIES: dict[tuple[str, ...], _Property] = {
    ("G!call(reach_error())",): _CALL,
    ("G!call(__VERIFIER_error())",): _CALL,
    ("G!overflow",): _Property(_OVERFLOW),
    ("Gvalid-deref",): _Property(_DEREF),
    ("Gvalid-free",): _Property(_FREE),
    # `memory-leak` looks only at the end of a run, and not at each step.
    ("Gvalid-deref", "Gvalid-free", "Gvalid-memtrack"): _Property(
        _DEREF + _FREE, is_provable=False
    ),
}


class Tool(BaseTool2):
    """rotor, a model checker for BTOR2, AIGER, STS, Verilog and RISC-V programs.

    A column can show any key of the answer, such as `backend`, `step` or `reason`.
    """

    def name(self) -> str:
        return "rotor"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("rotor"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="rotor "))

    def cmdline(
        self,
        executable: str,
        options: list[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        data_model = _data_model(task.input_files[0])
        _require_data_model(task, data_model)
        if not options or options[0].startswith("-"):
            options = ["check" if data_model else "solve", *options]
        given = {option.partition("=")[0] for option in options}
        words = [executable, *options, *_property_flags(task.property_file, options[0], given)]
        megabytes = rlimits.memory and int(rlimits.memory * _USABLE_MEMORY) >> 20
        for flag, limit in [("--jobs", rlimits.cpu_cores), ("--memory-limit", megabytes)]:
            if limit and flag not in given:
                words += [flag, str(limit)]
        return [*words, *task.input_files]

    def determine_result(self, run: BaseTool2.Run) -> str:
        verdict = self.get_value_from_output(run.output, "verdict")
        # BenchExec passes no task here, so the command line has to tell the property.
        asked = next((it for it in _PROPERTIES.values() if it.flag in run.cmdline), None)
        if asked and verdict == "reachable":
            check = self.get_value_from_output(run.output, "check")
            meaning = self.get_value_from_output(run.output, "meaning") or ""
            found = (it for it in asked.violations if it.check == check and it.cause in meaning)
            return next((violation.status for violation in found), _RESULTS["unknown"])
        if asked and verdict == "proved" and not asked.is_provable:
            verdict = "unknown"
        return _RESULTS.get(verdict or "", result.RESULT_ERROR)

    def get_value_from_output(self, output: Sequence[str], identifier: str) -> str | None:
        # The answer comes last, after a trace that may hold any text.
        for line in output[::-1]:
            key, _, value = line.partition(": ")
            if key.rstrip() == identifier:
                return value.strip()
        return None


def _data_model(file: str) -> str | None:
    """The data model under which rotor runs a program. A design has none."""
    path = Path(file)
    if path.suffix in _SOURCE_SUFFIXES:
        return "LP64"
    if not path.is_file():
        return None
    with path.open("rb") as content:
        return _ELF_DATA_MODELS.get(content.read(5))


def _require_data_model(task: BaseTool2.Task, actual: str | None) -> None:
    wanted = task.options.get("data_model") if isinstance(task.options, dict) else None
    if wanted and actual and wanted != actual:
        raise UnsupportedFeatureException(
            f"rotor runs {task.input_files[0]} with the data model {actual}, not {wanted}"
        )


def _property_flags(file: str | None, command: str, given: set[str]) -> list[str]:
    """The flags that make `command` decide the property in `file`."""
    text = Path(file).read_text(errors="replace") if file else ""
    lines = ["".join(line.split()) for line in text.splitlines() if line.strip()]
    # Any other file only gives BenchExec something to attach an expected verdict to.
    if not any(line.startswith(("CHECK(", "COVER(")) for line in lines):
        return []

    matches = [match for line in lines if (match := _SPECIFICATION.fullmatch(line))]
    entries = {match[1] for match in matches}
    asked = _PROPERTIES.get(tuple(sorted({match[2] for match in matches})))
    if asked is None or len(matches) < len(lines) or len(entries) > 1:
        raise UnsupportedFeatureException(f"rotor cannot check the property in {file}")
    # The bad states of a design stand for the call of the error function.
    if asked is _CALL and command in ("solve", "solve-btor2"):
        return []
    if command != "check":
        raise UnsupportedFeatureException(f"the property in {file} needs `rotor check`")
    if clashes := sorted(given & {"--check", "--no-check", "--function"}):
        raise UnsupportedFeatureException(f"{clashes[0]} would change the property in {file}")
    (entry,) = entries
    return [asked.flag, *([] if entry == "main" else ["--function", entry])]
